#include "journal/journal_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "os/listing.h"
#include "os/parallel.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SILENCE_NS (2 * NS_PER_SECOND) /* Several heartbeats. */

const char *journal_default_folder(void) {
    const char *folder = getenv("RANKTAP_JOURNAL_DIR");
    return folder && *folder ? folder : JOURNAL_DEFAULT_FOLDER;
}

bool journal_read_header(int descriptor, struct journal_header *header) {
    return pread(descriptor, header, sizeof *header, 0) == sizeof *header &&
           memcmp(header->magic, JOURNAL_MAGIC, sizeof header->magic) == 0;
}

bool journal_is_from_this_host(const struct journal_header *header) {
    char host[sizeof header->host] = "";
    gethostname(host, sizeof host - 1);
    return strncmp(host, header->host, sizeof host) == 0;
}

static bool was_seen_just_now(const struct journal_header *header) {
    uint64_t seen_ns = journal_seen_wall_ns(header), now_ns = clock_wall_ns();
    return (seen_ns > now_ns ? seen_ns - now_ns : now_ns - seen_ns) < SILENCE_NS;
}

/* Waits for the journal's next heartbeat, since a copy made with cp has a recent one too. Once one
 * journal has shown a next beat, a recent beat is enough, or a large job would take minutes. */
static bool has_heartbeat(int descriptor, const struct journal_header *header) {
    static bool trusted;
    struct journal_header later = *header;

    parallel_lock();
    while (!trusted && was_seen_just_now(header) && journal_read_header(descriptor, &later)) {
        trusted = later.seen_ticks != header->seen_ticks;
        poll(NULL, 0, trusted ? 0 : 20);
    }

    bool is_trusted = trusted;
    parallel_unlock();
    return is_trusted && was_seen_just_now(&later);
}

bool journal_is_alive(int descriptor) {
    struct journal_header header;
    bool has_locks = flock(descriptor, LOCK_SH | LOCK_NB) == 0;
    if (!has_locks && errno == EWOULDBLOCK)
        return true;
    if (has_locks)
        flock(descriptor, LOCK_UN);

    /* Some file systems have no locks, or only for each host. */
    if (!journal_read_header(descriptor, &header) || !header.pid || header.state != JOURNAL_RUNNING)
        return false;
    if (!journal_is_from_this_host(&header))
        return has_heartbeat(descriptor, &header);
    return !has_locks && kill((pid_t)header.pid, 0) == 0;
}

uint64_t journal_seen_wall_ns(const struct journal_header *header) {
    return header->start_wall_ns +
           clock_ticks_to_ns(SHARED_LOAD(header->seen_ticks) - header->start_ticks,
                             SHARED_LOAD(header->rate));
}

static bool is_journal_name(const char *name) {
    return has_prefix(name, JOURNAL_PREFIX) && strstr(name, JOURNAL_SUFFIX);
}

struct visitor {
    journal_visit *visit;
    void *context;
};

/* Anyone can write to /dev/shm, so only this user's regular files count. */
static void open_and_visit(int folder, const char *name, int flags, const struct visitor *visitor) {
    struct found_journal found = {.name = name};
    found.descriptor = openat(folder, name, O_RDWR | O_CLOEXEC | O_NONBLOCK | flags);
    if (found.descriptor < 0)
        return;

    if (fstat(found.descriptor, &found.status) == 0 && S_ISREG(found.status.st_mode) &&
        found.status.st_uid == geteuid() && found.status.st_size >= JOURNAL_HEADER_BYTES) {
        size_t bytes = (size_t)found.status.st_size;
        found.header = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, found.descriptor, 0);
        if (found.header != MAP_FAILED) {
            if (memcmp(found.header->magic, JOURNAL_MAGIC, sizeof found.header->magic) == 0)
                visitor->visit(visitor->context, &found);
            munmap(found.header, bytes);
        }
    }

    close(found.descriptor);
}

static void visit_by_name(int folder, const char *name, void *visitor) {
    if (is_journal_name(name))
        open_and_visit(folder, name, O_NOFOLLOW, visitor);
}

void journal_visit_file(int folder, const char *name, journal_visit *visit, void *context) {
    visit_by_name(folder, name, &(struct visitor){visit, context});
}

void journal_visit_folder(int folder, journal_visit *visit, void *context) {
    listing_visit(folder, visit_by_name, &(struct visitor){visit, context});
}

static void visit_if_unlinked(int descriptors, const char *number, void *visitor) {
    char target[PATH_MAX];
    ssize_t length = readlinkat(descriptors, number, target, sizeof target - 1);
    target[length > 0 ? length : 0] = '\0';

    if (path_has_suffix(target, " (deleted)") && is_journal_name(basename(target)))
        open_and_visit(descriptors, number, 0, visitor);
}

static void visit_process(int processes, const char *name, void *visitor) {
    char path[NAME_MAX + sizeof "/fd"];
    struct stat status;
    if (!isdigit((unsigned char)*name) || fstatat(processes, name, &status, 0) != 0 ||
        status.st_uid != geteuid())
        return;

    stpcpy(stpcpy(path, name), "/fd");
    listing_visit_at(processes, path, visit_if_unlinked, visitor);
}

void journal_visit_unlinked(journal_visit *visit, void *context) {
    listing_visit_at(AT_FDCWD, "/proc", visit_process, &(struct visitor){visit, context});
}
