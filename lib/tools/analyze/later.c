#include "tools/analyze/later.h"

#include "base/keep.h"

#include <sys/stat.h>

/* When an entry of the folder last changed, in seconds, or 0 if it is not there. */
static double changed_at(const char *folder, const char *entry) {
    struct text path = {0};
    struct stat status;
    text_printf(&path, "%s/%s", folder, entry);
    bool exists = stat(text_string(&path), &status) == 0;
    text_free(&path);

    return exists ? (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec : 0;
}

static bool is_unfinished_since(const char *folder, const void *seconds) {
    return changed_at(folder, "traces") > *(const double *)seconds &&
           changed_at(folder, "traces.otf2") <= 0;
}

void later_trace_mention(const char *path) {
    struct text folder = {0};
    path_add_trimmed(&folder, path);

    double finished = changed_at(text_string(&folder), "traces.otf2");
    if (finished > 0 && keep_find(&folder, is_unfinished_since, &finished))
        message_print("%s is an earlier run's trace: a later run has not finished its own, in %s. "
                      "'ranktap report %s' shows that run's profile",
                      path, text_string(&folder), path);

    text_free(&folder);
}
