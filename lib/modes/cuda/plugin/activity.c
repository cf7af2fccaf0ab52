#include "modes/cuda/plugin/activity.h"

#include "base/clock.h"
#include "modes/cuda/names.h"
#include "modes/cuda/plugin/busy.h"
#include "modes/cuda/plugin/contexts.h"
#include "modes/cuda/plugin/kernel_names.h"
#include "modes/cuda/plugin/launches.h"
#include "os/tasks.h"
#include "os/ticker.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 1 << 18, /* Small, since CUPTI keeps one for each thread until it is full. */
    MOST_BUFFERS = 512,     /* While one kernel runs, CUPTI hands over none that it filled later. */
};

/* CUPTI_ACTIVITY_KIND_KERNEL would make kernels run one at a time. */
static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                           CUPTI_ACTIVITY_KIND_MEMSET};

static const struct ranktap_host *host;
static uint32_t metrics[GPU_METRICS];
static bool tracing, declared, left_running;
static pid_t tracing_process;
static uint64_t to_monotonic_ns; /* What to add to CUPTI's times; it may wrap. */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static uint32_t buffers_out;                             /* Lent to CUPTI. */
static uint64_t dropped;                                 /* Records that were lost. */
static uint64_t unplaced;                                /* Records whose launch was not seen. */
static struct busy busy;

/* A run without MPI_Finalize is written after the exit handlers, when CUDA and CUPTI are gone. So
 * an exit handler collects the last records before that. */
static void finish_before_cuda(void) {
    if (getpid() != tracing_process)
        return;

    /* Waiting takes a thread. If this is the last one, that one's end would call exit again. */
    if (!task_main_has_ended())
        activity_collect();
    else if (ACQUIRE(tracing))
        cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);

    activity_stop();
}

/* Exit handlers run newest first, so ours must be registered after CUDA's. */
static void watch_for_exit(void) { atexit(finish_before_cuda); }

void activity_note_launch(const CUpti_CallbackData *call) {
    static pthread_once_t first_work = PTHREAD_ONCE_INIT;
    if (!ACQUIRE(tracing))
        return;

    launches_add(call->correlationId, host->place());
    contexts_add(call->context);
    pthread_once(&first_work, watch_for_exit);
}

static void credit(uint32_t place, enum gpu_metric metric, uint64_t value,
                   const struct ranktap_device_work *work, bool *kept) {
    bool is_kernel = work->kind == RANKTAP_KERNEL;
    const char *attribute = is_kernel ? GPU_KERNEL : NULL;
    const char *name = is_kernel ? work->name : NULL;

    *kept &= host->credit(&(struct ranktap_credit){place, metrics[metric], value, attribute, name});
}

/* `work` has CUPTI's times. `direction` is for copies. */
static void credit_work(struct ranktap_device_work work, uint32_t correlation,
                        enum gpu_metric direction) {
    /* A forced flush also hands over records that the GPU has not finished. */
    if (!work.start_ns || work.end_ns < work.start_ns) {
        dropped++;
        return;
    }

    uint32_t place;
    enum launch_record record = launches_find(correlation, &place);
    bool kept = true;

    credit(place, TIME, work.end_ns - work.start_ns, &work, &kept);
    credit(place, BUSY, busy_add(&busy, work.start_ns, work.end_ns), &work, &kept);
    if (record == LAUNCH_FIRST_RECORD)
        credit(place, CALLS, 1, &work, &kept);
    if (work.kind != RANKTAP_FILL)
        credit(place, work.kind == RANKTAP_KERNEL ? KERNELS : COPIES, 1, &work, &kept);
    if (work.kind == RANKTAP_COPY)
        credit(place, direction, work.bytes, &work, &kept);

    dropped += !kept;
    unplaced += record == LAUNCH_NOT_SEEN;
    work.start_ns += to_monotonic_ns;
    work.end_ns += to_monotonic_ns;
    host->tell_device_work(&work);
}

/* Each toolkit adds fields under a new name. Those that are read here have never moved. */
#if CUDA_VERSION >= 13000
typedef CUpti_ActivityKernel10 kernel_record;
typedef CUpti_ActivityMemcpy6 copy_record;
#elif CUDA_VERSION >= 12000
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
#else
typedef CUpti_ActivityKernel8 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
#endif

/* CUPTI's records share these fields, but no type. */
#define WORK_OF(record, kind, name, bytes)                                                        \
    (struct ranktap_device_work) {                                                                \
        kind, name, (record)->deviceId, (record)->streamId, (record)->start, (record)->end, bytes \
    }

static void credit_kernel(const kernel_record *kernel) {
    const char *name = kernel->name ? kernel_name_readable(kernel->name) : "(unnamed)";
    credit_work(WORK_OF(kernel, RANKTAP_KERNEL, name, 0), kernel->correlationId, BYTES_OTHER);
}

static void credit_copy(const copy_record *copy) {
    const char *name = "memcpy";
    enum gpu_metric direction = BYTES_OTHER;

    if (copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ||
        copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA) {
        name = "memcpy HtoD";
        direction = BYTES_IN;
    } else if (copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ||
               copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH) {
        name = "memcpy DtoH";
        direction = BYTES_OUT;
    }

    credit_work(WORK_OF(copy, RANKTAP_COPY, name, copy->bytes), copy->correlationId, direction);
}

static void credit_record(const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        credit_kernel((const kernel_record *)record);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        credit_copy((const copy_record *)record);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpyPtoP4 *copy = (const CUpti_ActivityMemcpyPtoP4 *)record;
        credit_work(WORK_OF(copy, RANKTAP_COPY, "memcpy PtoP", copy->bytes), copy->correlationId,
                    BYTES_OTHER);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *fill = (const CUpti_ActivityMemset4 *)record;
        credit_work(WORK_OF(fill, RANKTAP_FILL, "memset", fill->bytes), fill->correlationId,
                    BYTES_OTHER);
    }
}

/* When it gets no buffer, CUPTI drops records and counts them. */
static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    pthread_mutex_lock(&lock);
    *buffer = buffers_out < MOST_BUFFERS ? malloc(BUFFER_BYTES) : NULL;
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
    buffers_out += *buffer != NULL;
    pthread_mutex_unlock(&lock);
}

static void count_dropped(CUcontext context, uint32_t stream) {
    size_t count = 0;
    if (cuptiActivityGetNumDroppedRecords(context, stream, &count) != CUPTI_SUCCESS)
        return;

    pthread_mutex_lock(&lock);
    dropped += count;
    pthread_mutex_unlock(&lock);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t filled_bytes) {
    (void)bytes;
    int saved_errno = errno;

    /* CUPTI is never called under our lock: it may hold its own while it asks for a buffer. */
    for (CUpti_Activity *record = NULL;
         filled_bytes && ACQUIRE(declared) &&
         cuptiActivityGetNextRecord(buffer, filled_bytes, &record) == CUPTI_SUCCESS;) {
        pthread_mutex_lock(&lock);
        credit_record(record);
        pthread_mutex_unlock(&lock);
    }

    count_dropped(context, stream);
    pthread_mutex_lock(&lock);
    buffers_out -= buffer != NULL;
    pthread_mutex_unlock(&lock);

    free(buffer);
    errno = saved_errno;
}

static void declare_metrics(struct ranktap_channel *channel) {
    static const char *const named[GPU_METRICS][2] = {[TIME] = {GPU_TIME, "ns"},
                                                      [BUSY] = {GPU_BUSY, "ns"},
                                                      [KERNELS] = {GPU_LAUNCHES, "count"},
                                                      [COPIES] = {"gpu.copies", "count"},
                                                      [CALLS] = {GPU_WORK_CALLS, "count"},
                                                      [BYTES_IN] = {GPU_BYTES_IN, "bytes"},
                                                      [BYTES_OUT] = {GPU_BYTES_OUT, "bytes"},
                                                      [BYTES_OTHER] = {GPU_BYTES_OTHER, "bytes"}};

    for (int i = 0; i < GPU_METRICS; i++) {
        uint32_t number = host->shared_metric(channel, named[i][0], named[i][1],
                                              RANKTAP_KEEP_NESTED | RANKTAP_KEEP_HIDDEN);
        if (!declared)
            metrics[i] = number;
    }

    PUBLISH(declared, true);
}

static void disable_kinds(void) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        cuptiActivityDisable(kinds[i]);
}

static bool take_finished_work(void) {
    cuptiActivityFlushAll(0);

    /* The library's own tickers do not know this one, and each would wait for the other to end. */
    return !task_main_has_ended();
}

/* CUPTI hands over only full buffers by itself, so a job with few, long kernels would have none of
 * them in its journal if it died. */
static struct ticker collector = {.tick = take_finished_work};

static CUptiResult start(void) {
    uint64_t now_ns;
    CUptiResult result = cuptiGetTimestamp(&now_ns);
    if (result == CUPTI_SUCCESS && !tracing_process) {
        to_monotonic_ns = clock_monotonic_ns() - now_ns;
        tracing_process = getpid();
        watch_for_exit(); /* In case no work is ever launched. */
    }

    if (result == CUPTI_SUCCESS)
        result = cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);

    for (size_t i = 0; result == CUPTI_SUCCESS && i < COUNT_OF(kinds); i++)
        result = cuptiActivityEnable(kinds[i]);

    if (result == CUPTI_SUCCESS)
        ticker_start(&collector, TICKER_BEAT_NS, 0);
    else
        disable_kinds();

    return result;
}

CUptiResult activity_open(const struct ranktap_host *given, struct ranktap_channel *channel) {
    if (!host)
        host = given;

    /* Metrics are declared only once they can be measured, and no record is read before that. */
    CUptiResult result = tracing ? CUPTI_SUCCESS : start();
    if (result != CUPTI_SUCCESS)
        return result;

    declare_metrics(channel);
    PUBLISH(tracing, true);
    return result;
}

void activity_stop(void) {
    if (!__atomic_exchange_n(&tracing, false, __ATOMIC_ACQ_REL))
        return;

    ticker_stop(&collector);
    disable_kinds();
}

void activity_collect(void) {
    if (!ACQUIRE(tracing))
        return;

    /* Forcing loses the records of unfinished work, so it needs a wait for the GPU first. */
    bool waited = contexts_synchronize();
    cuptiActivityFlushAll(waited ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    SHARED_STORE(left_running, !waited);
    count_dropped(NULL, 0);
}

void activity_warn(struct ranktap_channel *channel) {
    pthread_mutex_lock(&lock);
    uint64_t lost = dropped, without_launch = unplaced;
    pthread_mutex_unlock(&lock);
    host->table_value(channel, (const char *const[]){NULL}, GPU_DROPPED, "count", (double)lost);

    if (lost)
        host->warn(
            channel,
            "some GPU records were dropped or unfinished, so GPU times and bytes are too low; "
            "the metric " GPU_DROPPED " counts them");

    if (SHARED_LOAD(left_running))
        host->warn(channel, "a stream was being captured, so this profile lacks any GPU work that "
                            "was still running");

    if (without_launch)
        host->warn(channel, "the calls that launched some GPU work were not seen, so it counts "
                            "for the whole run and for no region");
}
