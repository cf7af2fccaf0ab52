/* The I/O mode: the kernel's count of the bytes that a thread passed to read and write calls. */
#include "base/file.h"
#include "job/core/job_mode.h"
#include "os/proc.h"
#include "spec/mode_columns.h"

#include <stdlib.h>

#define COUNTS_PATH "/proc/thread-self/io"

/* clang-format off */
#define BYTES(name, alias, metric, statistic) \
    {NULL, {name, alias, "Byte", metric ".self", RANKTAP_##statistic, RANKTAP_UINT, 0}}

static const struct mode_column read_columns[] = {
    BYTES("avg#sum#ibr.bytes", "Avg read", "io.read", AVG),
    BYTES("sum#sum#ibr.bytes", "Total read", "io.read", SUM),
    BYTES("sum#ibr.bytes", "Bytes read", "io.read", EACH_RANK),
};

static const struct mode_column write_columns[] = {
    BYTES("avg#sum#ibw.bytes", "Avg written", "io.written", AVG),
    BYTES("sum#sum#ibw.bytes", "Total written", "io.written", SUM),
    BYTES("sum#ibw.bytes", "Bytes written", "io.written", EACH_RANK),
};
/* clang-format on */

struct io {
    const struct ranktap_host *host;
    bool reads, writes;
    bool missed_a_thread;
};

static bool io_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                    void **state) {
    bool both = host->enabled(channel, "io.bytes");
    struct io wanted = {.host = host,
                        .reads = both || host->enabled(channel, "io.bytes.read"),
                        .writes = both || host->enabled(channel, "io.bytes.written")};
    if (!wanted.reads && !wanted.writes)
        return false;

    struct proc_file *trial = proc_open(COUNTS_PATH);
    struct io *io = trial && proc_read(trial) ? malloc(sizeof *io) : NULL;
    proc_close(trial);
    if (!io) {
        host->warn(channel, "io.bytes is left out: " COUNTS_PATH " cannot be read");
        return false;
    }

    *io = wanted;
    if (io->reads) {
        host->counter(channel, "io.read", "bytes");
        mode_add_columns(host, channel, read_columns, COUNT_OF(read_columns));
    }

    if (io->writes) {
        host->counter(channel, "io.written", "bytes");
        mode_add_columns(host, channel, write_columns, COUNT_OF(write_columns));
    }

    host->watch(channel, RANKTAP_ANNOTATIONS);
    *state = io;
    return true;
}

static void io_thread_start(struct ranktap_scope *scope) { scope->local = proc_open(COUNTS_PATH); }

static void io_thread_stop(struct ranktap_scope *scope) { proc_close(scope->local); }

static void io_read(struct ranktap_scope *scope, uint64_t *counters) {
    struct io *io = scope->state;

    /* ranktap's own traffic is noted first, because the kernel's figure will not include the read
     * that fetches it. */
    struct file_traffic own = file_own_traffic;
    uint64_t read_bytes, written_bytes;
    if (!scope->local || !proc_read(scope->local) ||
        !proc_number(scope->local, "rchar:", &read_bytes) ||
        !proc_number(scope->local, "wchar:", &written_bytes)) {
        SHARED_STORE(io->missed_a_thread, true);
        return;
    }

    if (io->reads)
        *counters++ = read_bytes - own.read_bytes;
    if (io->writes)
        *counters = written_bytes - own.written_bytes;
}

static void io_flush(void *state, struct ranktap_channel *channel) {
    struct io *io = state;
    if (SHARED_LOAD(io->missed_a_thread))
        io->host->warn(channel, "io.bytes is too low: a thread could not read " COUNTS_PATH);
}

/* Hatchet and Thicket drop the record of the whole run, but they keep its metadata. */
static void set_total(struct profile *profile, const char *metric, const char *global) {
    const struct profile_cell *total =
        profile_find_cell(profile, PROFILE_ROOT, profile_find_metric(profile, metric));
    if (total)
        profile_set_integer(profile, global, PROFILE_UINT, (uint64_t)total->sum);
}

static void io_complete(struct profile *profile, const struct ranktap_channel *channel) {
    (void)channel;
    set_total(profile, "io.read", "io.read.bytes");
    set_total(profile, "io.written", "io.written.bytes");
}

static const struct ranktap_mode io_mode = {.abi = RANKTAP_MODE_ABI,
                                            .name = "io",
                                            .open = io_open,
                                            .thread_start = io_thread_start,
                                            .thread_stop = io_thread_stop,
                                            .read = io_read,
                                            .flush = io_flush,
                                            .close = free};

const struct job_mode io_job = {.order = 50, .mode = &io_mode, .complete = io_complete};
