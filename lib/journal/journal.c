#include "journal/journal.h"

#include "base/clock.h"
#include "base/file.h"
#include "os/own_time.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FIRST_SEGMENT_BYTES = 4096,
    LARGEST_SEGMENT_BYTES = 128 * 1024,
    GROWTH_BYTES = MAPPING_STEP_BYTES,
    CALIBRATION_NS = 20000,
};

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

/* Allocated ahead, because touching a page that a full file system cannot back is SIGBUS. */
static int extend_file(int descriptor, size_t from, size_t to) {
    if (descriptor < 0 || !file_size_allowed(to))
        return errno;
    int status;
    while ((status = posix_fallocate(descriptor, (off_t)from, (off_t)(to - from))) == EINTR) {
    }
    return status;
}

/* The lock tells other processes that we are alive. A mapping holds it, not a descriptor, which
 * the program might close or a forked child inherit. */
static void hold_lock(const char *path) {
    int descriptor = open(path, O_RDWR | O_CLOEXEC); /* NFS locks only what is open to write. */
    if (descriptor < 0)
        return;

    void *page = mmap(NULL, JOURNAL_HEADER_BYTES, PROT_NONE, MAP_SHARED, descriptor, 0);
    if (page != MAP_FAILED && madvise(page, JOURNAL_HEADER_BYTES, MADV_DONTFORK) == 0)
        flock(descriptor, LOCK_EX);
    close(descriptor);
}

static int map_file(struct journal *journal, const char *folder) {
    struct text absolute = {0};
    path_add_absolute(&absolute, folder);

    int length = snprintf(journal->path, sizeof journal->path,
                          "%s/" JOURNAL_PREFIX "%d-XXXXXX" JOURNAL_SUFFIX, text_string(&absolute),
                          (int)getpid());

    text_free(&absolute);
    if (length >= (int)sizeof journal->path)
        return ENAMETOOLONG;

    int cause = file_make_parents(journal->path);
    int descriptor = mkostemps(journal->path, (int)strlen(JOURNAL_SUFFIX), O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT ? cause : errno;

    int status = extend_file(descriptor, 0, GROWTH_BYTES);
    if (!status && !mapping_open(&journal->mapping, descriptor, journal->limit_bytes))
        status = errno;

    if (!status && !kept_file_open(&journal->file, journal->path, O_RDWR | O_NOFOLLOW)) {
        status = errno;
        mapping_close(&journal->mapping);
    }

    if (status) {
        unlink(journal->path);
    } else {
        journal->header = (struct journal_header *)journal->mapping.base;
        journal->file_bytes = GROWTH_BYTES;
        hold_lock(journal->path);
    }

    close(descriptor);
    return status;
}

static void fill_header(struct journal *journal) {
    struct journal_header *header = journal->header;
    struct clock_mark start = clock_mark();
    header->version = JOURNAL_VERSION;
    header->used_bytes = JOURNAL_HEADER_BYTES;
    header->size = 1;
    header->pid = (uint32_t)getpid();
    header->uses_counter = clock_uses_counter;
    header->start_ticks = start.ticks;
    header->start_ns = start.ns;
    header->start_wall_ns = clock_wall_ns();
    gethostname(header->host, sizeof header->host - 1);

    while (clock_monotonic_ns() - start.ns < CALIBRATION_NS) { /* In case we die at once. */
    }

    journal_touch(journal);
    memcpy(header->magic, JOURNAL_MAGIC, sizeof header->magic);
}

bool journal_open(struct journal *journal, const char *folder, size_t limit_bytes,
                  struct error *warning) {
    *journal = (struct journal){.limit_bytes = round_up(limit_bytes, GROWTH_BYTES),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .notes_lock = PTHREAD_MUTEX_INITIALIZER};
    warning->text[0] = '\0';

    int status = folder ? map_file(journal, folder) : 0;
    if (status)
        error_format(warning,
                     "cannot keep a journal in %s (%s), so a run that dies is lost; "
                     "set journal.dir to another folder",
                     folder, strerror(status));

    if (!journal->header) {
        journal->path[0] = '\0';
        journal->in_memory = true;
        if (mapping_open(&journal->mapping, MAPPING_NO_FILE, journal->limit_bytes))
            journal->header = (struct journal_header *)journal->mapping.base;
    }

    if (journal->header)
        fill_header(journal);
    return journal->header != NULL;
}

void journal_remove(struct journal *journal) {
    pthread_mutex_lock(&journal->lock);
    if (journal->path[0]) {
        unlink(journal->path);
        kept_file_close(&journal->file);
    }
    journal->path[0] = '\0';
    pthread_mutex_unlock(&journal->lock);
}

void journal_close(struct journal *journal) {
    journal_remove(journal);
    mapping_close(&journal->mapping);
}

void journal_touch(struct journal *journal) {
    struct journal_header *header = journal->header;
    struct clock_mark start = {header->start_ticks, header->start_ns}, now = clock_mark();
    SHARED_STORE(header->rate, clock_rate(start, now));
    SHARED_STORE(header->seen_ticks, now.ticks);
    SHARED_STORE(header->own_time_ns, own_time_ns() + 1);
}

static bool grow_file(struct journal *journal, size_t bytes) {
    if (!journal->path[0])
        return false;

    int status = extend_file(kept_file_descriptor(&journal->file), journal->file_bytes, bytes);
    if (status)
        SHARED_STORE(journal->growth_errno, status);
    else
        journal->file_bytes = bytes;
    return status == 0;
}

/* Makes the mapping safe to touch up to `end`. */
static bool back_up_to(struct journal *journal, size_t end) {
    size_t bytes = round_up(end, GROWTH_BYTES);
    if (!mapping_grow(&journal->mapping, bytes)) {
        SHARED_STORE(journal->lacks_address_space, true);
        return false;
    }
    if (journal->in_memory || bytes <= journal->file_bytes || grow_file(journal, bytes))
        return true;

    journal->header->cut_short = true;
    journal->in_memory = mapping_leave_file(&journal->mapping, journal->file_bytes);
    return journal->in_memory;
}

static struct journal_segment *add_segment(struct journal *journal, uint32_t thread, size_t bytes) {
    struct journal_segment *segment = NULL;
    int cancel_state; /* A region is no cancellation point, though opening the file is one. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    /* A handler of the program's may mark a region or jump away, so none may run under the lock. */
    sigset_t all_signals, programs_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &programs_mask);

    pthread_mutex_lock(&journal->lock);
    size_t start = journal->header->used_bytes;
    if (start + bytes <= journal->limit_bytes && back_up_to(journal, start + bytes)) {
        segment = (struct journal_segment *)((char *)journal->header + start);
        *segment = (struct journal_segment){(uint32_t)bytes, sizeof *segment, thread, 0};
        PUBLISH(journal->header->used_bytes, (uint32_t)(start + bytes));
        journal_touch(journal);
    }
    pthread_mutex_unlock(&journal->lock);

    pthread_setcancelstate(cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &programs_mask, NULL);
    return segment;
}

struct journal_record *journal_reserve(struct journal *journal, struct journal_segment **segment,
                                       uint32_t thread, size_t bytes) {
    bytes = round_up(bytes, 8);
    if (bytes > JOURNAL_RECORD_LIMIT_BYTES)
        return NULL;

    if (!*segment || (*segment)->bytes - (*segment)->used < bytes) {
        size_t size = *segment ? (size_t)(*segment)->bytes * 2 : FIRST_SEGMENT_BYTES;
        if (size > LARGEST_SEGMENT_BYTES)
            size = LARGEST_SEGMENT_BYTES;

        /* Whole cache lines, so that threads share none. */
        size = round_up(size < bytes + sizeof **segment ? bytes + sizeof **segment : size, 128);

        struct journal_segment *fresh = add_segment(journal, thread, size);
        if (!fresh)
            return NULL;
        *segment = fresh;
    }

    struct journal_record *record = (struct journal_record *)((char *)*segment + (*segment)->used);
    record->words = (uint16_t)(bytes / 8);
    return record;
}

void journal_publish(struct journal_segment *segment, const struct journal_record *record) {
    PUBLISH(segment->used, segment->used + record->words * 8u);
}

static void *add_to(struct journal *journal, struct journal_segment **segment,
                    struct journal_record fields, const char *rows, size_t bytes) {
    struct journal_record *record =
        journal_reserve(journal, segment, JOURNAL_NO_THREAD, bytes + strlen(rows) + 1);
    if (record) {
        fields.words = record->words;
        *record = fields;
        memcpy((char *)record + bytes, rows, strlen(rows) + 1);
        journal_publish(*segment, record);
    }

    return record;
}

static void *add_shared(struct journal *journal, struct journal_record fields, const char *rows,
                        size_t bytes) {
    pthread_mutex_lock(&journal->notes_lock);
    void *record = add_to(journal, &journal->notes, fields, rows, bytes);
    pthread_mutex_unlock(&journal->notes_lock);
    return record;
}

bool journal_add_last_note(struct journal *journal, const char *rows) {
    return add_to(journal, &journal->last_notes, (struct journal_record){.type = JOURNAL_NOTE},
                  rows, sizeof(struct journal_note)) != NULL;
}

struct journal_channel *journal_add_channel(struct journal *journal) {
    return add_shared(journal, (struct journal_record){.type = JOURNAL_CHANNEL}, "",
                      sizeof(struct journal_channel));
}

bool journal_add_note(struct journal *journal, const struct journal_channel *channel,
                      const char *rows) {
    struct journal_record fields = {.type = JOURNAL_NOTE,
                                    .parent = channel ? journal_offset(journal, channel) : 0};
    return add_shared(journal, fields, rows, sizeof(struct journal_note)) != NULL;
}

char *journal_add_empty_note(struct journal *journal, const struct journal_channel *channel,
                             size_t room_bytes) {
    struct journal_record fields = {.type = JOURNAL_NOTE,
                                    .parent = channel ? journal_offset(journal, channel) : 0};
    struct journal_note *note = add_shared(journal, fields, "", sizeof *note + room_bytes);
    return note ? note->rows : NULL;
}

void *journal_add_data(struct journal *journal, uint64_t key, size_t bytes) {
    struct journal_record fields = {.type = JOURNAL_DATA, .key = key};
    struct journal_record *record = add_shared(journal, fields, "", sizeof *record + bytes);
    return record ? record + 1 : NULL;
}

/* The race with recording threads is meant: words are read whole and in rising order, so a
 * segment's `used` is read before the records that it covers. */
__attribute__((no_sanitize("thread"))) void journal_snapshot(struct journal *journal,
                                                             struct text *copy) {
    journal_touch(journal);
    size_t words = ACQUIRE(journal->header->used_bytes) / 8;
    uint64_t *to = calloc(words + 1, 8);
    const volatile uint64_t *from = (const volatile uint64_t *)journal->header;
    for (size_t i = 0; to && i < words; i++) {
        to[i] = from[i];
#if !defined(__x86_64__)
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
    }
    if (to)
        ((struct journal_header *)to)->used_bytes = (uint32_t)words * 8;
    *copy = (struct text){(char *)to, to ? words * 8 : 0, words * 8 + 8, !to};
}
