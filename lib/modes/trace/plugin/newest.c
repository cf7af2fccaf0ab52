#include "modes/trace/plugin/newest.h"

#include "modes/trace/plugin/folder.h"
#include "profile/names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWNER ARCHIVE_NAME "/.owner" /* A symbolic link to "PID HOST". */
#define DEAD ARCHIVE_NAME "/.dead"   /* A folder, which takes no descriptor to make. */
#define MOVING ".ranktap-moving"
#define DONE_SUFFIX ".done" /* Beside the events of a rank that writes no more. */

/* The folder may hold the user's files too, so only these move. */
static const char *const entries[] = {ARCHIVE_NAME ".otf2", ARCHIVE_NAME ".def", ARCHIVE_NAME,
                                      NAME_TRACE_PROFILE};

static const char *path_in(char path[PATH_MAX], const char *folder, const char *name) {
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? path : "";
}

void newest_mark_owner(const struct recording *recording) {
    char path[PATH_MAX], host[HOST_NAME_MAX + 1] = "", owner[sizeof host + 16];
    gethostname(host, sizeof host - 1);
    snprintf(owner, sizeof owner, "%d %s", (int)getpid(), host);
    (void)!symlink(owner, path_in(path, text_string(&recording->folder), OWNER));
}

void newest_forget_owner(const struct recording *recording) {
    char path[PATH_MAX];
    if (recording->folder.length)
        unlink(path_in(path, recording->folder.bytes, OWNER));
}

void newest_mark_dead(const struct recording *recording) {
    char path[PATH_MAX];
    size_t length = recording->folder.length;
    if (recording->finished || !length || length + sizeof "/" DEAD > sizeof path)
        return;

    stpcpy(mempcpy(path, recording->folder.bytes, length), "/" DEAD);
    mkdir(path, 0777);
}

static bool may_be_in_use(const char *folder) {
    char path[PATH_MAX], host[HOST_NAME_MAX + 1] = "", owner[sizeof host + 16] = "", *owners_host;
    if (access(path_in(path, folder, DEAD), F_OK) == 0)
        return false;

    if (readlink(path_in(path, folder, OWNER), owner, sizeof owner - 1) < 0)
        return access(path_in(path, folder, ARCHIVE_NAME), F_OK) == 0 &&
               access(path_in(path, folder, ARCHIVE_NAME ".otf2"), F_OK) != 0;

    gethostname(host, sizeof host - 1);
    pid_t pid = (pid_t)strtol(owner, &owners_host, 10);
    return strcmp(owners_host + 1, host) != 0 || kill(pid, 0) == 0 || errno != ESRCH;
}

static bool move_entry(const char *from, const char *to, const char *name) {
    char old_path[PATH_MAX], new_path[PATH_MAX];
    return rename(path_in(old_path, from, name), path_in(new_path, to, name)) == 0 ||
           errno == ENOENT;
}

/* Ranks that wrote apart may have left their profiles unmerged. */
static int is_profile_part(const struct dirent *entry) {
    struct text whole = {0};
    bool is_part = name_add_whole(&whole, entry->d_name) &&
                   strcmp(text_string(&whole), NAME_TRACE_PROFILE) == 0;
    text_free(&whole);
    return is_part;
}

static bool move_trace(const char *from, const char *to) {
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (!move_entry(from, to, entries[i]))
            return false;
    }

    struct dirent **parts = NULL;
    int count = scandir(from, &parts, is_profile_part, NULL);
    bool moved = true;
    for (int i = 0; i < count; i++) {
        moved = moved && move_entry(from, to, parts[i]->d_name);
        free(parts[i]);
    }

    free(parts);
    return moved;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* The waiting room also keeps out another job that ends just now. */
static bool change_places(const char *name, const char *own, bool overwrites) {
    char room[PATH_MAX];
    if (mkdir(path_in(room, name, MOVING), 0777) != 0)
        return false;

    bool changed = move_trace(name, room) && move_trace(own, name);
    if (changed && overwrites)
        nftw(room, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    else
        move_trace(room, changed ? own : name);

    rmdir(room);
    return changed;
}

void newest_take_name(struct recording *recording) {
    const char *name = text_string(&recording->asked);
    struct error line;
    if (recording->folder_number <= 0)
        return;

    if (may_be_in_use(name) ||
        !change_places(name, recording->folder.bytes, recording->settings.overwrites)) {
        error_format(&line, "%s holds another trace, which is kept; this one is in %s", name,
                     recording->folder.bytes);
        recording->settings.say(line.text);
        return;
    }

    error_format(&line, "the earlier trace is kept in %s", recording->folder.bytes);
    if (!recording->settings.overwrites)
        recording->settings.say(line.text);
    else if (recording->made_folder)
        rmdir(recording->folder.bytes);

    text_truncate(&recording->folder, 0);
    text_add(&recording->folder, name);
}

static const char *done_path(struct text *path, const struct recording *recording, uint32_t rank) {
    text_truncate(path, 0);
    folder_add_path(path, recording->folder.bytes, rank, DONE_SUFFIX);
    return text_string(path);
}

/* Leaves word that this rank is done. Returns true for one rank only, once all are. */
static bool is_last_to_finish(const struct recording *recording) {
    struct text path = {0};
    bool is_last = mkdir(done_path(&path, recording, recording->rank), 0777) == 0;
    for (uint32_t rank = recording->size; is_last && rank-- > 0;)
        is_last = access(done_path(&path, recording, rank), F_OK) == 0;

    /* Two may finish at once; only one of them can remove rank 0's word. */
    is_last = is_last && rmdir(done_path(&path, recording, 0)) == 0;
    for (uint32_t rank = 1; is_last && rank < recording->size; rank++)
        rmdir(done_path(&path, recording, rank));

    text_free(&path);
    return is_last;
}

void newest_take_name_if_last(struct recording *recording) {
    if (recording->folder_number > 0 && is_last_to_finish(recording))
        newest_take_name(recording);
}
