/* The plug-in that reads names from programs and libraries. */
#pragma once

#include "base/text.h"

struct symbols_plugin {
    const char *version;
    /* Adds a line "FUNCTION\tFILE:LINE" for each frame at the offset, the innermost inlined one
     * first; either part may be empty. CODE_AFTER_ATOMIC may come before them. False if the file is
     * gone or has another build id. */
    bool (*describe)(const char *path, const char *build_id, uint64_t offset, struct text *frames);
    /* Closes the files that `describe` has kept open. */
    void (*forget)(void);
};
