#include "tools/analyze/later.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

/* When an entry of the folder last changed, in seconds, or 0 if it is not there. */
static double changed_at(const struct text *folder, const char *entry) {
    struct text path = {0};
    struct stat status;
    text_printf(&path, "%s/%s", text_string(folder), entry);
    bool exists = stat(text_string(&path), &status) == 0;
    text_free(&path);
    return exists ? (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec : 0;
}

void later_trace_mention(const char *path) {
    struct text folder = {0};
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    text_add_bytes(&folder, path, length);
    double finished = changed_at(&folder, "traces.otf2");

    for (unsigned number = 1; finished > 0; number++) {
        text_truncate(&folder, length);
        text_printf(&folder, ".%u", number);
        if (changed_at(&folder, ".") <= 0)
            break;

        if (changed_at(&folder, "traces") > finished && changed_at(&folder, "traces.otf2") <= 0) {
            message_print(
                "%s is an earlier run's trace: a later run has not finished its own, in %s. "
                "'ranktap report %s' shows that run's profile",
                path, text_string(&folder), path);
            break;
        }
    }
    text_free(&folder);
}
