/* Tables of columns, for the modes in lib/modes. */
#pragma once

#include "base/compiler.h"

#include <ranktap/mode.h>

/* A column that is written when `option` is on, or always if that is NULL. */
struct mode_column {
    const char *option;
    struct ranktap_column column;
};

/* The host keeps only those that suit what the channel writes. */
static inline void mode_add_columns(const struct ranktap_host *host,
                                    struct ranktap_channel *channel, const struct mode_column *rows,
                                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!rows[i].option || host->enabled(channel, rows[i].option))
            host->column(channel, &rows[i].column);
    }
}
