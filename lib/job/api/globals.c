/* cali.h: the run's metadata. */
#include "job/api/api.h"

#include "job/session/lifecycle_config.h"
#include "job/session/metadata.h"
#include "job/session/rescue.h"

#include <caliper/cali.h>
#include <inttypes.h>

void api_set_global(const char *name, enum profile_type type, const char *format, ...) {
    struct guard guard;
    if (!name || !runtime_enter_soon(&guard))
        return;

    struct text value = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&value, format, arguments);
    va_end(arguments);

    lifecycle_configure();
    metadata_set(
        &(struct profile_global){.name = name, .value = text_string(&value), .type = type});

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (strstr(text_string(&runtime.channels.items[i]->recovery), name))
            rescue_prepare(); /* It may be part of the output's name. */
    }

    text_free(&value);
    runtime_leave(&guard);
}

void cali_set_global_string_byname(const char *name, const char *value) {
    api_set_global(name, PROFILE_STRING, "%s", value ? value : "");
}

void cali_set_global_int_byname(const char *name, int value) {
    api_set_global(name, PROFILE_INT, "%d", value);
}

void cali_set_global_uint_byname(const char *name, uint64_t value) {
    api_set_global(name, PROFILE_UINT, "%" PRIu64, value);
}

void cali_set_global_double_byname(const char *name, double value) {
    api_set_global(name, PROFILE_DOUBLE, "%.15g", value);
}

const char *ranktap_version(void) { return RANKTAP_VERSION; }
