#include "job/session/origin.h"

#include "base/clock.h"
#include "job/core/runtime.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

void origin_make_stamp(char *stamp, size_t size) {
    static const char letters[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    char date[16], random[13] = "";
    struct tm local;
    time_t now = time(NULL);

    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    for (size_t i = 0; i + 1 < sizeof random; i++)
        random[i] = letters[hash_string(clock_wall_ns() + i, date) % (sizeof letters - 1)];
    snprintf(stamp, size, "%s_%d_%s", date + 2, (int)getpid(), random);
}

uint64_t origin_lone_run_id(void) {
    const struct journal_header *header = runtime.journal.header;
    return hash_string(header->start_wall_ns + header->pid, header->host) | 1;
}

struct origin *origin_get(void) {
    static struct origin origin;
    if (!origin.stamp[0]) {
        origin_make_stamp(origin.stamp, sizeof origin.stamp);
        if (!getcwd(origin.folder, sizeof origin.folder))
            snprintf(origin.folder, sizeof origin.folder, ".");
    }

    return &origin;
}
