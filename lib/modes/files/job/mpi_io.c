#include "modes/files/job/mpi_io.h"

#include "modes/files/job/calls.h"
#include "modes/files/job/kernel_check.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

enum { OPEN_LIMIT = 4096, IS_COLLECTIVE = 1 << 30 }; /* That bit goes with a file's number. */

/* A free one has the handle 0. */
static struct open_file {
    uint64_t handle;
    uint32_t number;
} open_files[OPEN_LIMIT];

static struct open_file *slot_at(uint64_t handle, uint32_t step) {
    return &open_files[((handle * HASH_MULTIPLIER >> 40) + step) % OPEN_LIMIT];
}

/* No thread uses the handle before MPI_File_open has returned it. */
static void remember(uint64_t handle, uint32_t number) {
    for (uint32_t step = 0; step < OPEN_LIMIT; step++) {
        struct open_file *slot = slot_at(handle, step);
        uint64_t found = 0;
        if (__atomic_compare_exchange_n(&slot->handle, &found, handle, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_ACQUIRE) ||
            found == handle) {
            PUBLISH(slot->number, number);
            return;
        }
    }
}

/* FILE_OTHERS for one that was opened before the mode was. */
static uint32_t recall(uint64_t handle, bool closes) {
    for (uint32_t step = 0; handle && step < OPEN_LIMIT; step++) {
        struct open_file *slot = slot_at(handle, step);
        if (SHARED_LOAD(slot->handle) != handle)
            continue;

        uint32_t number = ACQUIRE(slot->number);
        if (closes)
            PUBLISH(slot->handle, 0);
        return number;
    }

    return FILE_OTHERS;
}

static bool is_collective(const char *function) {
    if (strstr(function, "_all") || strstr(function, "_ordered"))
        return true;
    return !strstr(function, "read") && !strstr(function, "write") && !strstr(function, "_get_") &&
           !strstr(function, "_delete");
}

static int collective_bit(void) {
    const struct journal_node *call = thread_locals.thread->tree.current;
    return call && is_collective(call->name) ? IS_COLLECTIVE : 0;
}

static int number_of(uint64_t handle, bool closes) {
    return (int)recall(handle, closes) | collective_bit();
}

/* ROMIO takes a prefix such as "lustre:" for the kind of file system. Links are followed, as they
 * are for a descriptor. */
OUT_OF_LINE static struct known_file name_file(const char *path) {
    const char *colon = strchr(path, ':');
    char resolved[PATH_MAX];
    int saved_errno = errno;

    bool exists = realpath(path, resolved);
    if (!exists && colon && !memchr(path, '/', (size_t)(colon - path))) {
        path = colon + 1;
        exists = realpath(path, resolved);
    }

    errno = saved_errno;
    return known_file_at_path(AT_FDCWD, exists ? resolved : path);
}

/* One call may end several transfers, and its time counts for the first of them. */
static uint64_t ticks_in(const struct journal_node *call) {
    static THREAD_LOCAL uint64_t counted_until;
    uint64_t start = call->entered_ticks > counted_until ? call->entered_ticks : counted_until;
    counted_until = node_ticks(call);
    return call->entered_ticks && start < counted_until ? counted_until - start : 0;
}

static void take(const struct mpi_file_call *call) {
    static const enum operation kinds[] = {
        [FILE_CALL_OPENS] = OPERATION_OPEN,    [FILE_CALL_CLOSES] = OPERATION_CLOSE,
        [FILE_CALL_READS] = OPERATION_READ,    [FILE_CALL_WRITES] = OPERATION_WRITE,
        [FILE_CALL_SYNCS] = OPERATION_SYNC,    [FILE_CALL_ASKS] = OPERATION_STAT,
        [FILE_CALL_CHANGES] = OPERATION_CHANGE};
    const struct ranktap_thread *thread = thread_locals.thread;
    if (!thread->tree.current)
        return;

    int file = call->path ? FILE_OTHERS | collective_bit() : call->file;
    struct file_operation operation = {.file.number = (uint32_t)(file & ~IS_COLLECTIVE),
                                       .kind = kinds[call->action],
                                       .interface = file & IS_COLLECTIVE ? BY_COLLECTIVE_MPI
                                                                         : BY_INDEPENDENT_MPI,
                                       .floor = (uintptr_t)thread->call_stack,
                                       .ticks = ticks_in(thread->tree.current),
                                       .bytes = call->bytes,
                                       .only_begins = call->only_begins};

    if (call->path)
        operation.file = name_file(call->path);
    if (call->action == FILE_CALL_OPENS)
        remember(call->handle, operation.file.number);

    /* MPI may leave these to libc's own threads, whose calls pass no wrapper. */
    if (call->ends_earlier)
        kernel_check_count(operation.kind, call->bytes);

    if (operation.file.number >= FILE_OTHERS && calls_are_recorded())
        record_operation(&operation);
}

const struct mpi_file_listener mpi_io_listener = {.number_of = number_of, .take = take};
