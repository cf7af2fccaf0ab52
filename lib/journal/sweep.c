#include "journal/sweep.h"

#include "base/clock.h"
#include "base/file.h"
#include "journal/journal_copies.h"
#include "journal/journal_files.h"
#include "journal/sources.h"
#include "profile/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { KEEP_SECONDS = 7 * 24 * 3600, KEEP_BYTES = 256 << 20 };

struct dead_journal {
    char name[NAME_MAX + 1];
    int64_t touched_seconds, bytes;
    bool must_move;
};

struct sweep {
    const char *folder;
    uint64_t repeated_key;
    ARRAY(struct dead_journal) dead;
    struct map mentioned; /* The outputs that a message has named. */
};

static void note_if_dead(void *context, const struct found_journal *found) {
    struct sweep *sweep = context;
    bool is_old =
        (int64_t)(clock_wall_ns() / NS_PER_SECOND) - found->status.st_mtime > KEEP_SECONDS;
    /* In a shared folder, another host's process may be alive with no sign of it here. */
    if ((!is_old && !journal_is_from_this_host(found->header)) ||
        journal_is_alive(found->descriptor))
        return;

    struct dead_journal *dead = ARRAY_ADD(sweep->dead);
    if (!dead)
        return;
    snprintf(dead->name, sizeof dead->name, "%s", found->name);
    dead->touched_seconds = found->status.st_mtime;
    dead->bytes = found->status.st_size;
    dead->must_move =
        is_old || (sweep->repeated_key && found->header->output_key == sweep->repeated_key);
}

/* A folder that the user has removed is not made again. */
static bool folder_exists(const char *output) {
    struct text folder = {0};
    path_add_folder(&folder, output);
    bool exists = access(text_string(&folder), W_OK) == 0;
    text_free(&folder);
    return exists;
}

static bool copy_beside(struct sweep *sweep, const struct found_journal *found,
                        const char *output) {
    struct text folder = {0};
    struct stat status;

    /* A run whose output is /dev/null or the like is not wanted. But a folder was named as the
     * output by mistake, so that journal stays. */
    if (!journal_has_place_beside(output))
        return stat(output, &status) != 0 || !S_ISDIR(status.st_mode);

    text_printf(&folder, "%s" NAME_JOURNALS, output);
    bool copied =
        !folder.failed && folder_exists(output) &&
        journal_copy(found->header, (size_t)found->status.st_size, folder.bytes, UINT64_MAX);

    uint64_t key = hash_string(0, output);
    if (copied && map_find(&sweep->mentioned, key) == MAP_NONE &&
        map_add(&sweep->mentioned, key, 0))
        message_print("an earlier run did not finish; its journals are kept in %s, for "
                      "'ranktap recover %s'",
                      folder.bytes, output);
    text_free(&folder);
    return copied;
}

static void move_out(void *context, const struct found_journal *found) {
    struct sweep *sweep = context;
    struct sources channels = {0};
    struct text path = {0};
    struct error ignored;

    found->header->found_dead = true;
    text_printf(&path, "%s/%s", sweep->folder, found->name);
    bool safe = sources_add_journal(&channels, text_string(&path), &ignored);
    for (uint32_t i = 0; i < channels.all.count; i++)
        safe &= copy_beside(sweep, found, channels.all.items[i].output);
    if (safe)
        unlink(text_string(&path));

    sources_free(&channels);
    text_free(&path);
}

static int compare_newest_first(const void *left, const void *right) {
    const struct dead_journal *a = left, *b = right;
    return COMPARE(b->touched_seconds, a->touched_seconds);
}

void sweep_journals(const char *folder, uint64_t repeated_key) {
    struct sweep sweep = {.folder = folder, .repeated_key = repeated_key};
    int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0)
        return;

    /* One of a node's ranks is enough, though more do no harm. */
    if (flock(opened, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        journal_visit_folder(opened, note_if_dead, &sweep);

    ARRAY_SORT(sweep.dead, compare_newest_first);
    int64_t kept_bytes = 0;
    for (uint32_t i = 0; i < sweep.dead.count; i++) {
        const struct dead_journal *dead = &sweep.dead.items[i];
        kept_bytes += dead->must_move ? 0 : dead->bytes;
        if (dead->must_move || kept_bytes > KEEP_BYTES)
            journal_visit_file(opened, dead->name, move_out, &sweep);
    }

    free(sweep.dead.items);
    map_free(&sweep.mentioned);
    close(opened);
}
