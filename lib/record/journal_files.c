#include "record/journal_files.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RESCUE_NS (NS_PER_SECOND * 19 / 10)
#define FRESH_COPY_NS NS_PER_SECOND
enum { KEEP_SECONDS = 7 * 24 * 3600, KEEP_BYTES = 256 << 20, COPY_CHUNK_BYTES = 1 << 20 };

const char *journal_default_folder(void) {
    const char *folder = getenv("RANKTAP_JOURNAL_DIR");
    return folder && *folder ? folder : JOURNAL_DEFAULT_FOLDER;
}

bool journal_is_alive(int descriptor) {
    if (flock(descriptor, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(descriptor, LOCK_UN);
    return false;
}

uint64_t journal_seen_wall_ns(const struct journal_header *header) {
    return header->start_wall_ns +
           clock_ticks_to_ns(SHARED_LOAD(header->seen_ticks) - header->start_ticks,
                             SHARED_LOAD(header->rate));
}

struct found_journal {
    const char *name;
    int descriptor;
    struct stat status;
    struct journal_header *header; /* The whole file, mapped. */
};

typedef void journal_visit(void *context, const struct found_journal *found);

/* Anyone can write to /dev/shm, so only this user's regular files count. */
static void visit_file(int folder, const char *name, journal_visit *visit, void *context) {
    struct found_journal found = {.name = name};
    if (strncmp(name, JOURNAL_PREFIX, strlen(JOURNAL_PREFIX)) != 0 || !strstr(name, JOURNAL_SUFFIX))
        return;
    found.descriptor = openat(folder, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (found.descriptor < 0)
        return;
    if (fstat(found.descriptor, &found.status) == 0 && S_ISREG(found.status.st_mode) &&
        found.status.st_uid == geteuid() && found.status.st_size >= JOURNAL_HEADER_BYTES) {
        size_t bytes = (size_t)found.status.st_size;
        found.header = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, found.descriptor, 0);
        if (found.header != MAP_FAILED) {
            if (memcmp(found.header->magic, JOURNAL_MAGIC, sizeof found.header->magic) == 0)
                visit(context, &found);
            munmap(found.header, bytes);
        }
    }
    close(found.descriptor);
}

/* Not readdir, which allocates. */
static void visit_folder(int folder, journal_visit *visit, void *context) {
    alignas(struct dirent64) char entries[2048];
    lseek(folder, 0, SEEK_SET);
    for (long length; (length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < length; at += ((struct dirent64 *)(entries + at))->d_reclen)
            visit_file(folder, entries + at + offsetof(struct dirent64, d_name), visit, context);
    }
}

struct rescue {
    const struct journal *own;
    const char *const *folders;
    size_t folder_count;
    uint64_t deadline_ns;
    void (*speak)(void);
    bool own_copied, others_busy;
};

static char *append_number(char *end, uint32_t number) {
    char digits[11] = {0}, *first = digits + 10;
    do {
        *--first = (char)('0' + number % 10);
    } while (number /= 10);
    return stpcpy(end, first);
}

static void copy_journal(const struct rescue *rescue, const struct found_journal *found,
                         const char *folder) {
    char path[PATH_MAX + 128], temporary[sizeof path + 128];
    stpcpy(append_number(stpcpy(stpcpy(path, folder), "/rank-"), found->header->rank),
           JOURNAL_SUFFIX);
    stpcpy(append_number(stpcpy(stpcpy(temporary, path), "."), rescue->own->header->rank), ".tmp");
    file_make_parents(path);
    int copy = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (copy < 0)
        return;
    /* The header is copied apart, so that it does not claim segments added during the copy. */
    struct journal_header header = *found->header;
    size_t done = sizeof header, bytes = (size_t)found->status.st_size;
    if (header.used_bytes > bytes)
        header.cut_short = true;
    else
        bytes = header.used_bytes;
    bool written = file_write_all(copy, &header, sizeof header);
    while (written && done < bytes) {
        size_t chunk = bytes - done < COPY_CHUNK_BYTES ? bytes - done : COPY_CHUNK_BYTES;
        written = clock_monotonic_ns() < rescue->deadline_ns &&
                  file_write_all(copy, (const char *)found->header + done, chunk);
        done += chunk;
    }
    if (close(copy) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
}

static bool in_same_run(const struct journal_header *own, const struct journal_header *other) {
    if (own->run_id && other->run_id)
        return own->run_id == other->run_id;
    return own->output_key == other->output_key && own->size == other->size &&
           journal_seen_wall_ns(other) >= own->start_wall_ns;
}

static void rescue_one(void *context, const struct found_journal *found) {
    struct rescue *rescue = context;
    bool is_own = strcmp(found->name, basename(rescue->own->path)) == 0;
    if (!in_same_run(rescue->own->header, found->header) ||
        clock_monotonic_ns() > rescue->deadline_ns)
        return;
    uint64_t last = ACQUIRE(found->header->rescue_ns), now = clock_wall_ns() | 1;
    bool busy = last & 1 && now - last < RESCUE_NS;
    if (!busy && (is_own ? rescue->own_copied : now - last < FRESH_COPY_NS))
        return;
    if (busy || !__atomic_compare_exchange_n(&found->header->rescue_ns, &last, now, false,
                                             __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        rescue->others_busy = true;
        return;
    }
    for (size_t i = 0; i < rescue->folder_count; i++)
        copy_journal(rescue, found, rescue->folders[i]);
    rescue->own_copied |= is_own;
    if (rescue->speak && found->header->rank == 0 && !last)
        rescue->speak();
    PUBLISH(found->header->rescue_ns, clock_wall_ns() & ~UINT64_C(1));
}

void journal_rescue(struct journal *journal, const char *const *folders, size_t count,
                    void (*speak)(void)) {
    struct rescue rescue = {.own = journal,
                            .folders = folders,
                            .folder_count = count,
                            .speak = speak,
                            .deadline_ns = clock_monotonic_ns() + RESCUE_NS};
    char path[PATH_MAX];
    if (!journal->path[0] || !count)
        return;
    memcpy(path, journal->path, sizeof path);
    *basename(path) = '\0';
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    do {
        rescue.others_busy = false;
        visit_folder(folder, rescue_one, &rescue);
    } while (rescue.others_busy && clock_monotonic_ns() < rescue.deadline_ns &&
             poll(NULL, 0, 10) <= 0);
    close(folder);
}

struct dead_journal {
    char name[NAME_MAX + 1];
    int64_t touched_seconds, bytes;
};

struct sweep {
    int folder;
    uint64_t superseded_key;
    ARRAY(struct dead_journal) kept;
};

static void sweep_one(void *context, const struct found_journal *found) {
    struct sweep *sweep = context;
    char host[sizeof found->header->host] = "";
    gethostname(host, sizeof host - 1);
    int64_t age = (int64_t)(clock_wall_ns() / NS_PER_SECOND) - found->status.st_mtime;
    /* In a shared folder, the lock of another host's process may not show here. */
    if (journal_is_alive(found->descriptor) ||
        (age <= KEEP_SECONDS && strncmp(host, found->header->host, sizeof host) != 0))
        return;
    if (age > KEEP_SECONDS ||
        (sweep->superseded_key && found->header->output_key == sweep->superseded_key)) {
        unlinkat(sweep->folder, found->name, 0);
        return;
    }
    struct dead_journal *dead = ARRAY_ADD(sweep->kept);
    if (!dead)
        return;
    snprintf(dead->name, sizeof dead->name, "%s", found->name);
    dead->touched_seconds = found->status.st_mtime;
    dead->bytes = found->status.st_size;
}

static int compare_newest_first(const void *left, const void *right) {
    const struct dead_journal *a = left, *b = right;
    return COMPARE(b->touched_seconds, a->touched_seconds);
}

void journal_sweep(const char *folder, uint64_t superseded_key) {
    struct sweep sweep = {open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), superseded_key, {0}};
    if (sweep.folder < 0)
        return;
    if (flock(sweep.folder, LOCK_EX | LOCK_NB) == 0) /* One of a node's ranks is enough. */
        visit_folder(sweep.folder, sweep_one, &sweep);
    ARRAY_SORT(sweep.kept, compare_newest_first);
    int64_t bytes = 0;
    for (uint32_t i = 0; i < sweep.kept.count; i++) {
        bytes += sweep.kept.items[i].bytes;
        if (bytes > KEEP_BYTES)
            unlinkat(sweep.folder, sweep.kept.items[i].name, 0);
    }
    free(sweep.kept.items);
    close(sweep.folder);
}

void journal_remove_copies(const char *folder, const char *pattern) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
    rmdir(folder);
}
