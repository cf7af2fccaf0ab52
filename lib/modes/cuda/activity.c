#include "modes/cuda/activity.h"

#include "base/compiler.h"
#include "base/mode_names.h"
#include "modes/cuda/busy.h"
#include "modes/cuda/contexts.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 1 << 20,
    MOST_BUFFERS = 32,
    LAUNCH_SLOTS = 1 << 18,
    FLUSH_PERIOD_MS = 500, /* So that a killed run has all but its last moments. */
};

typedef CUpti_ActivityKernel10 kernel_record;
typedef CUpti_ActivityMemcpy6 copy_record;

/* Plain KERNEL would make kernels run one at a time. */
static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                           CUPTI_ACTIVITY_KIND_MEMSET};

static const struct ranktap_host *host;
static uint32_t metrics[GPU_METRICS];
static bool tracing, declared;
/* By correlation id: that id, then the place of its call. A graph's kernels share one id. */
static uint64_t launches[LAUNCH_SLOTS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static uint32_t buffers_out;
static uint64_t dropped, unplaced;
static struct busy busy;

void activity_note_call(const CUpti_CallbackData *call) {
    const char *name = call->functionName;
    if (!ACQUIRE(tracing) ||
        !(strstr(name, "Launch") || strstr(name, "Memcpy") || strstr(name, "Memset")))
        return;
    SHARED_STORE(launches[call->correlationId % LAUNCH_SLOTS],
                 (uint64_t)call->correlationId << 32 | host->place());
    contexts_add(call->context);
}

struct work {
    uint32_t correlation;
    uint64_t start_ns, end_ns;
    enum gpu_metric counted; /* KERNELS, COPIES, or GPU_METRICS for neither. */
    const char *kernel;
    enum gpu_metric direction;
    uint64_t bytes;
};

static void credit_work(struct work work) {
    /* A forced flush also hands over records that the GPU has not finished. */
    if (!work.end_ns || work.end_ns < work.start_ns) {
        dropped++;
        return;
    }
    uint64_t launch = SHARED_LOAD(launches[work.correlation % LAUNCH_SLOTS]);
    bool placed = launch && launch >> 32 == work.correlation;
    const struct {
        enum gpu_metric metric;
        uint64_t value;
    } values[] = {{TIME, work.end_ns - work.start_ns},
                  {BUSY, busy_add(&busy, work.start_ns, work.end_ns)},
                  {work.counted, 1},
                  {work.bytes ? work.direction : GPU_METRICS, work.bytes}};
    bool kept = true;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (values[i].metric != GPU_METRICS)
            kept &= host->credit(&(struct ranktap_credit){
                placed ? (uint32_t)launch : 0, metrics[values[i].metric], values[i].value,
                work.kernel ? GPU_KERNEL : NULL, work.kernel});
    }
    dropped += !kept;
    unplaced += !placed;
}

/* Of the C++ runtime, which the plug-in links. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

static void credit_kernel(const kernel_record *kernel) {
    const char *name = kernel->name ? kernel->name : "(unnamed)";
    /* A C name such as "f" would be taken for a type. */
    char *readable = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    credit_work((struct work){kernel->correlationId, kernel->start, kernel->end, KERNELS,
                              .kernel = readable ? readable : name});
    free(readable);
}

static enum gpu_metric direction_of(uint8_t kind) {
    if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA)
        return BYTES_IN;
    if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || kind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH)
        return BYTES_OUT;
    return BYTES_OTHER;
}

static void credit_record(const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        credit_kernel((const kernel_record *)record);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const copy_record *copy = (const copy_record *)record;
        credit_work((struct work){copy->correlationId, copy->start, copy->end, COPIES, NULL,
                                  direction_of(copy->copyKind), copy->bytes});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpyPtoP4 *copy = (const CUpti_ActivityMemcpyPtoP4 *)record;
        credit_work((struct work){copy->correlationId, copy->start, copy->end, COPIES, NULL,
                                  BYTES_OTHER, copy->bytes});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *set = (const CUpti_ActivityMemset4 *)record;
        credit_work(
            (struct work){set->correlationId, set->start, set->end, .counted = GPU_METRICS});
    }
}

/* Refused a buffer, CUPTI drops records and counts them. */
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

static CUptiResult start(void) {
    CUptiResult result = cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
    for (size_t i = 0; result == CUPTI_SUCCESS && i < COUNT_OF(kinds); i++)
        result = cuptiActivityEnable(kinds[i]);
    if (result == CUPTI_SUCCESS)
        cuptiActivityFlushPeriod(FLUSH_PERIOD_MS);
    else
        activity_stop();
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
    PUBLISH(tracing, false);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        cuptiActivityDisable(kinds[i]);
}

void activity_settle(void) {
    contexts_synchronize();
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    count_dropped(NULL, 0);
}

void activity_warn(struct ranktap_channel *channel) {
    pthread_mutex_lock(&lock);
    uint64_t lost = dropped, astray = unplaced;
    pthread_mutex_unlock(&lock);
    host->table_value(channel, (const char *const[]){NULL}, GPU_DROPPED, "count", (double)lost);
    if (lost)
        host->warn(channel, "some GPU records were dropped, so GPU times and bytes are too low; "
                            "the metric " GPU_DROPPED " counts them");
    if (astray)
        host->warn(channel, "the calls that launched some GPU work were not seen, so it counts "
                            "for the whole run and for no region");
}
