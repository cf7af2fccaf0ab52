/* What the modes inside the library share. They use the same interface as plug-ins. */
#pragma once

#include "base/compiler.h"

#include <ranktap/mode.h>
#include <string.h>

/* A row of a mode's table of columns: written when `option` is on, or always if that is NULL. */
struct mode_column {
    const char *option;
    struct ranktap_column column;
};

static inline bool mode_has_each_rank(const struct ranktap_host *host,
                                      const struct ranktap_channel *channel) {
    return strcmp(host->config(channel), "runtime-profile") == 0 ||
           strcmp(host->config(channel), "cuda-activity-profile") == 0;
}

/* Declares the rows that suit the channel: runtime-profile takes those of single ranks. */
static inline void mode_add_columns(const struct ranktap_host *host,
                                    struct ranktap_channel *channel, const struct mode_column *rows,
                                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        if ((!rows[i].option || host->enabled(channel, rows[i].option)) &&
            (rows[i].column.statistic == RANKTAP_EACH_RANK) == mode_has_each_rank(host, channel))
            host->column(channel, &rows[i].column);
    }
}
