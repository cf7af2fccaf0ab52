#include "modes/trace/plugin/folder.h"

#include "base/keep.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NUMBER_LIMIT = 10000 };

void folder_add_path(struct text *path, const char *folder, uint64_t location, const char *suffix) {
    text_printf(path, "%s/" ARCHIVE_NAME "/%" PRIu64 "%s", folder, location, suffix);
}

static void name_candidate(struct recording *recording, int number) {
    struct text *folder = &recording->folder;
    text_truncate(folder, 0);
    path_add_trimmed(folder, text_string(&recording->asked));
    if (!number)
        return;

    if (path_has_suffix(text_string(folder), "/.") || path_has_suffix(text_string(folder), "/.."))
        text_add(folder, "/trace");
    keep_add_number(folder, (unsigned)number);
}

static bool holds(const char *folder, const char *name) {
    struct text path = {0};
    struct stat status;
    text_printf(&path, "%s/%s", folder, name);
    bool found = lstat(text_string(&path), &status) == 0;
    text_free(&path);
    return found;
}

/* Returns 0 or an errno, which is EEXIST if the folder is another trace's. The rank's first event
 * file stands for its claim, so ranks that never meet still choose alike. */
static int claim(struct recording *recording, bool first) {
    const char *folder = text_string(&recording->folder);
    struct text path = {0};
    if (holds(folder, ARCHIVE_NAME ".otf2") || holds(folder, ARCHIVE_NAME ".def") ||
        holds(folder, NAME_TRACE_PROFILE))
        return EEXIST;

    recording->made_folder = access(folder, F_OK) != 0;
    text_printf(&path, "%s/" ARCHIVE_NAME, folder);

    int cause = file_make_parents(text_string(&path));
    int failure = mkdir(text_string(&path), 0777) == 0 || (errno == EEXIST && !first) ? 0 : errno;
    text_truncate(&path, 0);
    folder_add_path(&path, folder, recording->rank, ".evt");

    int file =
        failure ? -1 : open(text_string(&path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (!failure)
        failure = file < 0 ? errno : 0;
    if (failure == ENOENT)
        failure = cause;

    if (file >= 0)
        close(file);
    text_free(&path);
    return failure;
}

int folder_take(struct recording *recording, int number, bool first) {
    int last = number == ANY_NUMBER ? NUMBER_LIMIT : number, failure = EEXIST;
    recording->taken = true;

    for (number = number == ANY_NUMBER ? 0 : number; number <= last; number++) {
        name_candidate(recording, number);
        failure = recording->folder.failed ? ENOMEM : claim(recording, first);
        if (failure != EEXIST)
            break;
    }

    recording->folder_number = failure ? -1 : number;
    if (failure) {
        error_format(&recording->trouble, "cannot write in %s: %s", text_string(&recording->folder),
                     strerror(failure));
        text_truncate(&recording->folder, 0);
    }

    return recording->folder_number;
}

bool folder_take_alone(struct recording *recording) {
    if (!recording->taken)
        folder_take(recording, ANY_NUMBER, recording->size == 1);
    return recording->folder.length > 0;
}

void folder_give_up(struct recording *recording) {
    const char *folder = text_string(&recording->folder);
    struct text path = {0};
    for (uint64_t index = 0; *folder && index <= recording->location_count; index++) {
        text_truncate(&path, 0);
        folder_add_path(&path, folder, index << 32 | recording->rank, ".evt");
        unlink(text_string(&path));
    }

    text_truncate(&path, 0);
    text_printf(&path, "%s/" ARCHIVE_NAME, folder);
    if (*folder && rmdir(text_string(&path)) == 0 && recording->made_folder)
        rmdir(folder);

    text_free(&path);
    text_truncate(&recording->folder, 0);
    recording->taken = true;
}
