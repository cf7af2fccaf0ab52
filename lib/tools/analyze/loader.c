#include "tools/analyze/loader.h"

bool loader_fail(struct loader *loader, const char *format, ...) {
    struct text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);

    if (!loader->failed)
        error_format(loader->error, "the trace is damaged: %s", text_string(&reason));
    text_free(&reason);
    loader->failed = true;
    return false;
}

void *loader_allocated(struct loader *loader, void *item) {
    if (UNLIKELY(!item) && !loader->failed) {
        error_format(loader->error, "the trace does not fit in memory");
        loader->failed = true;
    }
    return item;
}

bool loader_remember(struct loader *loader, struct map *map, uint64_t key, uint32_t value) {
    return loader_allocated(loader, map_add(map, key, value) ? map : NULL);
}

bool loader_check(struct loader *loader, OTF2_ErrorCode code, const char *what) {
    if (code != OTF2_SUCCESS)
        loader_fail(loader, "%s cannot be read (%s)", what, OTF2_Error_GetDescription(code));
    return !loader->failed;
}
