#include "modes/files/job/calls.h"

#include "job/core/open_frames.h"
#include "modes/files/job/kernel_check.h"
#include "modes/files/job/stdio_calls.h"

#include <fcntl.h>

enum { DESCRIPTOR_LIMIT = 1 << 16 }; /* Higher ones are looked up at each call. */

static struct descriptor {
    uint32_t file;          /* Its number. */
    uint32_t epoch;         /* In which the numbers of its path were last recorded. */
    uint64_t counted_bytes; /* That were counted while they were still in its stream's buffer. */
} descriptors[DESCRIPTOR_LIMIT];
static uint32_t used_descriptors; /* One more than the highest that has been stored. */

static int recorders;
THREAD_LOCAL bool calls_are_mpis_own;

void calls_change_recorders(int change) { SHARED_STORE(recorders, recorders + change); }

/* A forked child's epoch is idle. */
bool calls_are_recorded(void) {
    return SHARED_LOAD(recorders) > 0 && SHARED_LOAD(runtime_epoch) != EPOCH_IDLE;
}

static struct descriptor *entry_of(int descriptor) {
    return (unsigned)descriptor < DESCRIPTOR_LIMIT ? &descriptors[descriptor] : NULL;
}

static void store(int descriptor, uint32_t file) {
    struct descriptor *entry = entry_of(descriptor);
    if (!entry)
        return;

    uint32_t used = SHARED_LOAD(used_descriptors);
    while (used <= (uint32_t)descriptor &&
           !__atomic_compare_exchange_n(&used_descriptors, &used, (uint32_t)descriptor + 1, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }

    SHARED_STORE(entry->epoch, SHARED_LOAD(runtime_epoch));
    PUBLISH(entry->file, file);
}

/* Entries that were never used are left untouched, so that they take no memory. */
void calls_forget(int descriptor) {
    struct descriptor *entry = entry_of(descriptor);
    if (entry && SHARED_LOAD(entry->file) != FILE_UNKNOWN) {
        SHARED_STORE(entry->file, FILE_UNKNOWN);
        SHARED_STORE(entry->counted_bytes, 0);
    }
}

void calls_forget_range(unsigned first, unsigned last) {
    for (unsigned at = first; at <= last && at < SHARED_LOAD(used_descriptors); at++)
        calls_forget((int)at);
}

static bool is_inside_mpi(void) { return calls_are_mpis_own || open_frames_end_in_mpi(); }

/* A child of vfork shares our memory, but has descriptors of its own. */
static void identify(struct file_call *call, int descriptor, const char *opened_as) {
    call->file.number = FILE_UNKNOWN;
    if (!record_is_own_process())
        return;

    call->file = known_file_at_descriptor(descriptor, opened_as);
    store(descriptor, call->file.number);
}

static bool counts(const struct file_call *call) {
    return call->start_ticks && call->file.number >= FILE_OTHERS;
}

/* Inside MPI, a descriptor that the program has used is still the program's: the call comes from a
 * callback or a signal handler. */
void call_begin_on(struct file_call *call, int descriptor, enum interface interface,
                   uintptr_t floor) {
    const struct descriptor *entry = entry_of(descriptor);
    uint32_t file = entry ? ACQUIRE(entry->file) : FILE_UNKNOWN;
    call->start_ticks = 0;
    if (file == FILE_LEFT_OUT || !calls_are_recorded() || calls_are_mpis_own || busy_now())
        return;

    call->floor = floor;
    call->interface = interface;
    call->file.number = file;
    call->file.numbers.count = 0;

    bool is_current =
        file != FILE_UNKNOWN && SHARED_LOAD(entry->epoch) == SHARED_LOAD(runtime_epoch);
    if (!is_current && !is_inside_mpi())
        identify(call, descriptor, NULL);
    if (call->file.number >= FILE_OTHERS)
        call->start_ticks = clock_ticks();
}

/* One that was never used is not worth looking up: some programs close every number in turn. */
void call_begin_close(struct file_call *call, int descriptor, enum interface interface,
                      uintptr_t floor) {
    const struct descriptor *entry = entry_of(descriptor);
    call->start_ticks = 0;
    if (entry && SHARED_LOAD(entry->file) == FILE_UNKNOWN)
        return;

    call_begin_on(call, descriptor, interface, floor);
    calls_forget(descriptor);
}

void call_begin_unnamed(struct file_call *call, enum interface interface, uintptr_t floor) {
    bool is_wanted = calls_are_recorded() && !is_inside_mpi() && !busy_now();
    call->floor = floor;
    call->interface = interface;
    call->start_ticks = is_wanted ? clock_ticks() : 0;
}

static struct file_operation operation_of(const struct file_call *call, enum operation kind,
                                          uint64_t ticks) {
    return (struct file_operation){.file = call->file,
                                   .kind = kind,
                                   .interface = call->interface,
                                   .floor = call->floor,
                                   .ticks = ticks};
}

static uint64_t ticks_of(const struct file_call *call) {
    return call->start_ticks ? clock_ticks() - call->start_ticks : 0;
}

/* `is_just_named` says that its file has been looked up since the call returned. */
static void finish(const struct file_call *call, enum operation kind, uint64_t ticks,
                   bool is_just_named) {
    if (!counts(call))
        return;

    struct file_operation operation = operation_of(call, kind, ticks);
    if (is_just_named)
        operation.slow_since_ticks = call->start_ticks + ticks;
    record_operation(&operation);
}

void call_end_on(struct file_call *call, enum operation kind) {
    finish(call, kind, ticks_of(call), false);
}

/* Leaves out what calls_count_unwritten has counted already. */
static void leave_out_counted(struct file_operation *operation, struct descriptor *entry) {
    uint64_t counted = entry ? SHARED_LOAD(entry->counted_bytes) : 0;
    if (LIKELY(!counted))
        return;

    uint64_t bytes = counted < operation->bytes ? counted : operation->bytes;
    SHARED_STORE(entry->counted_bytes, counted - bytes);
    operation->bytes -= bytes;
    operation->only_begins = !operation->bytes;
}

void call_end_transfer(struct file_call *call, int descriptor, enum operation kind, ssize_t result,
                       const void *written) {
    uint64_t ticks = ticks_of(call), bytes = result > 0 ? (uint64_t)result : 0;
    kernel_check_count(kind, bytes);
    if (!counts(call))
        return;

    struct file_operation operation = operation_of(call, kind, ticks);
    operation.bytes = bytes;
    operation.ends_line = written && bytes && ((const char *)written)[bytes - 1] == '\n';
    if (kind == OPERATION_WRITE && call->interface == BY_STDIO)
        leave_out_counted(&operation, entry_of(descriptor));
    record_operation(&operation);
}

void call_end_copy(struct file_call *reading, struct file_call *writing, ssize_t result) {
    uint64_t half_ticks = counts(reading) && counts(writing) ? ticks_of(writing) / 2 : 0;
    uint64_t bytes = result > 0 ? (uint64_t)result : 0;
    struct file_call *sides[] = {[OPERATION_READ] = reading, [OPERATION_WRITE] = writing};

    for (enum operation kind = OPERATION_READ; kind <= OPERATION_WRITE; kind++) {
        kernel_check_count(kind, bytes);
        if (!counts(sides[kind]))
            continue;

        struct file_operation operation =
            operation_of(sides[kind], kind, half_ticks ? half_ticks : ticks_of(sides[kind]));
        operation.bytes = bytes;
        record_operation(&operation);
    }
}

void call_end_open(struct file_call *call, int descriptor, int folder, const char *path) {
    uint64_t ticks = ticks_of(call);
    if (descriptor < 0)
        return;

    calls_forget(descriptor);
    if (call->start_ticks) {
        identify(call, descriptor, folder == AT_FDCWD ? path : NULL);
        finish(call, OPERATION_OPEN, ticks, true);
    }
}

void call_end_at_path(struct file_call *call, enum operation kind, int folder, const char *path) {
    uint64_t ticks = ticks_of(call);
    if (!call->start_ticks)
        return;

    if (path && *path)
        call->file = known_file_at_path(folder, path);
    else
        identify(call, folder, NULL);
    finish(call, kind, ticks, true);
}

static void count_unwritten(int descriptor, uint64_t bytes) {
    struct descriptor *entry = entry_of(descriptor);
    if (!entry || bytes <= SHARED_LOAD(entry->counted_bytes))
        return;

    struct file_operation operation = {.file = known_file_at_descriptor(descriptor, NULL),
                                       .kind = OPERATION_WRITE,
                                       .interface = BY_STDIO,
                                       .bytes = bytes - SHARED_LOAD(entry->counted_bytes)};
    if (operation.file.number < FILE_OTHERS || !record_later_write(&operation))
        return;

    store(descriptor, operation.file.number);
    SHARED_STORE(entry->counted_bytes, bytes);
}

void calls_count_unwritten(void) { stdio_visit_unwritten(count_unwritten); }
