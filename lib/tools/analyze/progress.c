#include "tools/analyze/progress.h"

#include "base/clock.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

void progress_show(struct progress *progress, uint64_t done, uint64_t total) {
    static const char full[] = "##############################";
    uint64_t now_ns = clock_monotonic_ns();
    if (!progress->label || now_ns < progress->next_ns)
        return;

    bool first = !progress->next_ns;
    progress->next_ns = now_ns + NS_PER_SECOND / 10;
    if (first || !isatty(STDERR_FILENO))
        return;

    double share = done < total ? (double)done / (double)total : 1;
    fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", progress->label, BAR_WIDTH, (int)(share * BAR_WIDTH),
            full, 100 * share);
    progress->shown = true;
}

void progress_end(struct progress *progress) {
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}
