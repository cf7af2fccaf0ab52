#include "journal/journal_copies.h"

#include "base/clock.h"
#include "base/digits.h"
#include "base/extremes.h"
#include "base/file.h"
#include "journal/journal_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define RESCUE_NS (NS_PER_SECOND * 19 / 10)
#define LINGER_NS (NS_PER_SECOND / 50)
#define FRESH_COPY_NS NS_PER_SECOND
enum { COPY_CHUNK_BYTES = 1 << 20 };

struct rescue {
    const struct journal *own;
    const char *const *folders;
    size_t folder_count;
    uint64_t deadline_ns;
    uint64_t latest_wall_ns; /* When any rank last copied a journal, as far as is known. */
    void (*speak)(void);
    bool own_copied, others_busy;
};

/* printf is not safe in a signal handler. */
static char *append_number(char *end, uint64_t number) {
    char digits[DIGITS_LIMIT + 1] = "";
    return stpcpy(end, digits_write(digits + DIGITS_LIMIT, number));
}

bool journal_has_place_beside(const char *output) {
    struct stat status;
    return *output && (stat(output, &status) != 0 || S_ISREG(status.st_mode));
}

static bool read_header_at(int folder, const char *path, struct journal_header *header) {
    int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool read = descriptor >= 0 && journal_read_header(descriptor, header);
    if (descriptor >= 0)
        close(descriptor);
    return read;
}

static bool is_same_process(const struct journal_header *one, const struct journal_header *other) {
    return one->start_wall_ns == other->start_wall_ns && one->start_ticks == other->start_ticks;
}

/* rank-3.journal, or if another run has that, rank-3.START.journal. */
static bool name_copy(const char *temporary, char *path, const char *folder,
                      const struct journal_header *header) {
    struct journal_header there;
    char *end = append_number(stpcpy(stpcpy(path, folder), "/rank-"), header->rank);
    stpcpy(end, JOURNAL_SUFFIX);
    if (link(temporary, path) == 0)
        return unlink(temporary) == 0;

    if (access(path, F_OK) == 0 &&
        !(read_header_at(AT_FDCWD, path, &there) && is_same_process(&there, header)))
        stpcpy(append_number(stpcpy(end, "."), header->start_wall_ns), JOURNAL_SUFFIX);
    return rename(temporary, path) == 0;
}

bool journal_copy(const struct journal_header *journal, size_t bytes, const char *folder,
                  uint64_t deadline_ns) {
    char path[PATH_MAX + 128], temporary[sizeof path];
    if (strlen(folder) >= PATH_MAX)
        return false;

    char *end = append_number(stpcpy(stpcpy(temporary, folder), "/rank-"), journal->rank);
    stpcpy(append_number(stpcpy(end, JOURNAL_SUFFIX "."), clock_wall_ns()), ".tmp");
    file_make_parents(temporary);
    int copy = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (copy < 0)
        return false;

    /* The header is copied apart, so that it does not claim segments added during the copy. */
    struct journal_header header = *journal;
    header.pid = 0;
    if (header.used_bytes > bytes)
        header.cut_short = true;
    else
        bytes = header.used_bytes;

    bool written = file_write_all(copy, &header, sizeof header);
    for (size_t done = sizeof header; written && done < bytes; done += COPY_CHUNK_BYTES) {
        size_t chunk = bytes - done < COPY_CHUNK_BYTES ? bytes - done : COPY_CHUNK_BYTES;
        written = clock_monotonic_ns() < deadline_ns &&
                  file_write_all(copy, (const char *)journal + done, chunk);
    }

    written = close(copy) == 0 && written && name_copy(temporary, path, folder, &header);
    if (!written)
        unlink(temporary);
    return written;
}

static bool in_same_run(const struct journal_header *own, const struct journal_header *other) {
    if (own->run_id && other->run_id)
        return own->run_id == other->run_id;
    return own->output_key == other->output_key && own->size == other->size &&
           journal_seen_wall_ns(other) >= own->start_wall_ns;
}

/* A rank that is only stopped is as silent as a dead one, but keeps its lock. */
static void mark_if_dead(const struct journal_header *own, const struct found_journal *found) {
    if (found->header->state != JOURNAL_RUNNING ||
        strncmp(own->host, found->header->host, sizeof own->host) != 0 ||
        flock(found->descriptor, LOCK_SH | LOCK_NB) != 0)
        return;

    flock(found->descriptor, LOCK_UN);
    SHARED_STORE(found->header->found_dead, true);
}

static void rescue_one(void *context, const struct found_journal *found) {
    struct rescue *rescue = context;
    bool is_own = found->header == rescue->own->header;
    if (!in_same_run(rescue->own->header, found->header) ||
        clock_monotonic_ns() > rescue->deadline_ns)
        return;

    /* `rescue_ns` is odd while some rank is copying that journal. */
    uint64_t last = ACQUIRE(found->header->rescue_ns), now = clock_wall_ns() | 1;
    rescue->latest_wall_ns = larger(rescue->latest_wall_ns, last);
    bool busy = last & 1 && now - last < RESCUE_NS;
    if (!busy && (is_own ? rescue->own_copied : now - last < FRESH_COPY_NS))
        return;

    if (busy || !__atomic_compare_exchange_n(&found->header->rescue_ns, &last, now, false,
                                             __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        rescue->others_busy = true;
        return;
    }

    if (!is_own)
        mark_if_dead(rescue->own->header, found);
    for (size_t i = 0; i < rescue->folder_count; i++)
        journal_copy(found->header, (size_t)found->status.st_size, rescue->folders[i],
                     rescue->deadline_ns);

    rescue->own_copied |= is_own;
    if (rescue->speak && found->header->rank == 0 && !last)
        rescue->speak();

    rescue->latest_wall_ns = clock_wall_ns() & ~UINT64_C(1);
    PUBLISH(found->header->rescue_ns, rescue->latest_wall_ns);
}

static void rescue_other(void *context, const struct found_journal *found) {
    const struct rescue *rescue = context;
    if (!is_same_process(found->header, rescue->own->header))
        rescue_one(context, found);
}

/* Returns whether it waited, after which the journals need another look.
 *
 * Without ranktap, a signal to the job ends all its ranks at once. If one were much earlier, the
 * launcher would kill the others, and report that. So all wait for the same moment. */
static bool wait_for_others(const struct rescue *rescue) {
    const struct journal_header *own = rescue->own->header;
    uint64_t now_ns = clock_wall_ns(), end_ns = rescue->latest_wall_ns + LINGER_NS;
    bool lingers = own->state == JOURNAL_TERMINATED && own->size > 1 && now_ns < end_ns;
    if ((!rescue->others_busy && !lingers) || clock_monotonic_ns() >= rescue->deadline_ns)
        return false;

    uint64_t ns = rescue->others_busy ? LINGER_NS / 4 : smaller(end_ns - now_ns, LINGER_NS);
    ppoll(NULL, 0, &(struct timespec){0, (long)ns}, NULL);
    return true;
}

void journal_rescue(struct journal *journal, const char *const *folders, size_t count,
                    void (*speak)(void)) {
    struct rescue rescue = {.own = journal,
                            .folders = folders,
                            .folder_count = count,
                            .speak = speak,
                            .deadline_ns = clock_monotonic_ns() + RESCUE_NS};
    char path[PATH_MAX];
    if (!count)
        return;

    memcpy(path, journal->path, sizeof path);
    *basename(path) = '\0';
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* Whatever removed this rank's file, such as systemd at a log-out, took the others' too. */
    bool was_unlinked = journal->path[0] && access(journal->path, F_OK) != 0;
    do {
        /* From memory, which is whole even if the file was unlinked or could not grow. */
        struct found_journal own = {.header = journal->header,
                                    .status.st_size = JOURNAL_LIMIT_BYTES};
        rescue.others_busy = false;
        rescue_one(&rescue, &own);
        if (folder >= 0)
            journal_visit_folder(folder, rescue_other, &rescue);
        if (was_unlinked)
            journal_visit_unlinked(rescue_other, &rescue);
    } while (wait_for_others(&rescue));

    if (folder >= 0)
        close(folder);
}

/* Without an id, only its state tells a run that overlapped ours and died from our own. */
static bool is_copy_of_run(const struct journal_header *copy, const struct journal_header *own) {
    return in_same_run(own, copy) &&
           (own->run_id || (copy->state == JOURNAL_RUNNING && !copy->found_dead));
}

void journal_remove_copies(const char *folder, const struct journal_header *own, bool whole_run) {
    DIR *listing = opendir(folder);
    struct journal_header copy;
    if (!listing)
        return;

    for (struct dirent *entry; (entry = readdir(listing));) {
        if (read_header_at(dirfd(listing), entry->d_name, &copy) &&
            (is_same_process(&copy, own) || (whole_run && is_copy_of_run(&copy, own))))
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
    rmdir(folder);
}

void journal_tidy_copies(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;

    for (struct dirent *entry; (entry = readdir(listing));) {
        if (path_has_suffix(entry->d_name, ".tmp"))
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
    rmdir(folder);
}
