#include "job/session/json_plugin.h"

#include "job/core/runtime.h"
#include "job/session/json/json.h"
#include "spec/outputs.h"
#include "spec/registry.h"

#include <strings.h>

static struct error load_error;

static const struct json_plugin *load(void) {
    static const struct json_plugin *plugin;
    static bool tried;
    if (!tried)
        plugin = registry_load_table("json", "ranktap_json", &load_error);

    tried = true;
    return plugin;
}

void json_plugin_check(const struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    struct error message;

    /* Caliper's format "hatchet" once meant json-split and now means cali, so for that one the
     * output's name decides whether JSON is wanted. */
    if (outputs_wants_json(spec) && !load()) {
        error_format(&message, "output.format is ignored, and the profile is written as .cali: %s",
                     load_error.text);
        warn_for_job(channel, message.text);
    }
}

file_writer *json_plugin_writer(const struct spec_channel *spec) {
    const struct json_plugin *plugin = outputs_wants_json(spec) ? load() : NULL;
    if (!plugin)
        return NULL;

    return strcasecmp(spec_value(spec, "output.format"), "json") == 0 ? plugin->write_records
                                                                      : plugin->write_split;
}
