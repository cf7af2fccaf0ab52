#include "base/filter.h"
#include "exercise.h"
#include "spec/parse.h"
#include "spec/registry.h"

#include <stdlib.h>
#include <string.h>

static const struct ranktap_mode *const *built_in_modes(const char *unknown_option) {
    (void)unknown_option;
    return registry_modes(NULL);
}

static void use_channel(const struct spec_channel *channel, const char *text) {
    for (uint32_t i = 0; i < channel->settings.count; i++) {
        const struct spec_setting *setting = &channel->settings.items[i];
        struct filter filter = {0};
        struct error error;
        require(spec_value(channel, setting->option->name) == setting->value,
                "an option was set twice");
        if (!strstr(setting->option->name, "clude"))
            continue;
        require(filter_parse(&filter, setting->value, &error), "a bad filter was accepted");
        filter_matches(&filter, "MPI_Allreduce");
        filter_matches(&filter, text);
        filter_free(&filter);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    struct spec spec = {.modes = built_in_modes, .allow_extras = size % 8 == 0};
    spec_parse(&spec, text);
    require(spec.channels.count || spec.problems.count, "nothing runs, and nothing says why");
    require(!spec.syntax_error || (!spec.channels.count && spec.problems.count == 1),
            "a syntax error does not stand alone");
    for (uint32_t i = 0; i < spec.problems.count; i++) {
        size_t position = spec.problems.items[i].position;
        require(position >= 1 && position <= strlen(text) + 1, "a position is outside the string");
    }
    for (uint32_t i = 0; i < spec.channels.count; i++)
        use_channel(&spec.channels.items[i], text);
    spec_free(&spec);
    free(text);
    return 0;
}
