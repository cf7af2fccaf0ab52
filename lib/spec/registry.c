#include "spec/registry.h"

#include "base/array.h"
#include "base/file.h"
#include "layout.h"
#include "os/loaded.h"
#include "os/loader_lock.h"
#include "spec/catalogue.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MODE_LIMIT = 64 };

static struct ranktap_mode descriptors[MODE_LIMIT];
static const struct ranktap_mode *modes[MODE_LIMIT + 1];
static ARRAY(char *) tried, refusals;
static uint32_t refusals_taken;

bool registry_add_library_folder(struct text *path) {
    char resolved[PATH_MAX];
    struct dl_phdr_info self;
    if (loaded_find_holder(&refusals_taken, &self) &&
        strstr(basename(self.dlpi_name), "libranktap") && realpath(self.dlpi_name, resolved)) {
        text_add_bytes(path, resolved, (size_t)(basename(resolved) - resolved));
        return true;
    }

    if (!realpath("/proc/self/exe", resolved) || !path_has_suffix(resolved, "/bin/ranktap"))
        return false;

    text_printf(path, "%.*s" LAYOUT_LIB "/", (int)(strlen(resolved) - strlen("bin/ranktap")),
                resolved);
    return true;
}

/* Lists NAME.so in RANKTAP_PLUGIN_PATH, then beside the library. NAME may be a pattern. */
static void find_plugins(const char *name, glob_t *found) {
    struct text folders = {0}, pattern = {0};
    const char *listed = getenv("RANKTAP_PLUGIN_PATH");
    text_printf(&folders, "%s:", listed ? listed : "");

    if (registry_add_library_folder(&folders))
        text_add(&folders, "ranktap");
    *found = (glob_t){0};

    for (char *rest = folders.bytes, *folder; (folder = strsep(&rest, ":"));) {
        text_truncate(&pattern, 0);
        for (const char *at = folder; *at; at++)
            text_printf(&pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
        text_printf(&pattern, "/%s.so", name);
        if (*folder)
            glob(text_string(&pattern), found->gl_pathv ? GLOB_APPEND : 0, NULL, found);
    }

    text_free(&folders);
    text_free(&pattern);
}

static void *open_plugin(const char *path, struct error *error) {
    if (loader_lock_is_out_of_reach()) {
        error_format(error, "a plug-in cannot be loaded: another thread has been inside dlopen for "
                            "seconds, and may be waiting for this one");
        return NULL;
    }

    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        error_format(error, "a plug-in cannot be loaded: %s", dlerror());
    return plugin;
}

static bool missing(const char *name, struct error *error) {
    return error_set(
        error, "the plug-in %s.so was not built, or RANKTAP_PLUGIN_PATH does not lead to it", name);
}

/* A plug-in of an earlier release has a shorter descriptor, and so lacks the later hooks. */
static void copy_descriptor(struct ranktap_mode *copy, const struct ranktap_mode *mode) {
    const ElfW(Sym) *symbol = NULL;
    Dl_info unused;
    dladdr1(mode, &unused, (void **)&symbol, RTLD_DL_SYMENT);

    bool is_shorter = symbol && symbol->st_size < sizeof *copy;
    memcpy(copy, mode, is_shorter ? symbol->st_size : sizeof *copy);
}

static bool add_mode(const char *path, struct error *error) {
    void *plugin = open_plugin(path, error);
    const struct ranktap_mode *mode = plugin ? dlsym(plugin, "ranktap_mode") : NULL;
    if (!mode) /* It loaded but is no mode, like json.so. */
        return plugin != NULL;

    if (!mode->abi || mode->abi > RANKTAP_MODE_ABI || !mode->name || !mode->open)
        return error_set(error, "the plug-in %s is not a mode of ABI 1 to %d; rebuild it", path,
                         RANKTAP_MODE_ABI);

    size_t count = 0;
    for (; modes[count]; count++) {
        if (strcmp(modes[count]->name, mode->name) == 0)
            return true; /* An earlier folder had it. */
    }

    if (count == MODE_LIMIT)
        return error_set(error, "the plug-in %s is past the limit of %d modes", path, MODE_LIMIT);

    copy_descriptor(&descriptors[count], mode);
    modes[count] = &descriptors[count];
    return true;
}

static void load_once(const char *path) {
    for (uint32_t i = 0; i < tried.count; i++) {
        if (tried.items[i] && strcmp(tried.items[i], path) == 0)
            return;
    }

    struct error error;
    char **slot = ARRAY_ADD(tried);
    if (slot)
        *slot = strdup(path);
    if (!add_mode(path, &error) && (slot = ARRAY_ADD(refusals)))
        *slot = strdup(error.text);
}

static void load(const char *name) {
    glob_t found;
    find_plugins(name, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        load_once(found.gl_pathv[i]);
    globfree(&found);
}

void registry_load_all(void) { load("*"); }

bool registry_load(const char *name, struct error *error) {
    glob_t found;
    find_plugins(name, &found);
    bool loaded = found.gl_pathc ? add_mode(found.gl_pathv[0], error) : missing(name, error);
    globfree(&found);
    return loaded;
}

bool registry_has(const char *name) {
    glob_t found;
    find_plugins(name, &found);
    bool exists = found.gl_pathc > 0;
    globfree(&found);
    return exists;
}

const struct ranktap_mode *const *registry_modes(const char *unknown_option) {
    if (!unknown_option)
        return modes;

    char stem[64] = "";
    size_t length = strspn(unknown_option, "abcdefghijklmnopqrstuvwxyz0123456789_");
    memcpy(stem, unknown_option, length < sizeof stem ? length : 0);
    load(stem);

    for (const struct ranktap_mode *const *mode = modes; *mode; mode++) {
        if (catalogue_find_in_list((*mode)->options, unknown_option))
            return modes;
    }

    registry_load_all();
    return modes;
}

const char *registry_take_refusal(void) {
    return refusals_taken < refusals.count ? refusals.items[refusals_taken++] : NULL;
}

const void *registry_load_table(const char *name, const char *symbol, struct error *error) {
    glob_t found;
    find_plugins(name, &found);
    missing(name, error);
    void *plugin = found.gl_pathc ? open_plugin(found.gl_pathv[0], error) : NULL;
    globfree(&found);

    const char *const *version = plugin ? dlsym(plugin, symbol) : NULL;
    if (version && strcmp(*version, RANKTAP_VERSION) != 0) {
        error_format(error, "the plug-in %s.so is of release %s, not " RANKTAP_VERSION, name,
                     *version);
        return NULL;
    }
    return version;
}
