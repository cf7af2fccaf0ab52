#include "modes/sampling/symbols_plugin.h"

#include "journal/code.h"
#include "modes/sampling/symbols.h"
#include "spec/registry.h"

#include <pthread.h>

static const struct symbols_plugin *plugin;
static struct error absence;

static void load(void) { plugin = registry_load_table("symbols", "ranktap_symbols", &absence); }

void symbols_plugin_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

static bool describe(const char *path, const char *build_id, uint64_t offset, struct text *frames,
                     struct error *error) {
    symbols_plugin_load();
    if (!plugin)
        return error_set(error, "code shows as offsets: %s", absence.text);
    return plugin->describe(path, build_id, offset, frames) ||
           error_set(error, "%.300s is gone or was rebuilt, so its code shows as offsets", path);
}

static bool can_describe(void) {
    symbols_plugin_load();
    return plugin != NULL;
}

void symbols_plugin_attach(void) {
    code_names.describe = describe;
    code_names.can_describe = can_describe;
}

void symbols_plugin_close_files(void) {
    if (plugin)
        plugin->forget();
}
