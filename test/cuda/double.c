/* Stands in for the CUDA driver, its runtime and those parts of CUPTI that need a GPU. Buffers are
 * still parsed by the real libcupti.
 *
 * A kernel's `function` is its name, and it runs for gridDim.x microseconds. A copy or fill takes
 * 1 ns a byte. Each stream, a small number, works without a pause from when the first call came.
 * As on a GPU, nothing is finished until somebody waits. DOUBLE_FAULT makes things go wrong. */
#include <cuda_runtime_api.h>
#include <cupti.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_BUFFERS = 1024, MOST_IDS = 4096, STREAMS = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool domains[CUPTI_CB_DOMAIN_SIZE], callbacks[CUPTI_CB_DOMAIN_SIZE][MOST_IDS];
static bool kinds[CUPTI_ACTIVITY_KIND_COUNT], shut_down, capturing;
static uint32_t last_correlation;
static uint64_t stream_ns[STREAMS], began_ns;
static size_t dropped, buffer_count;
static char the_context;
static _Thread_local CUcontext pushed;

static struct buffer {
    uint8_t *bytes;
    size_t size, filled, finished;
} buffers[MOST_BUFFERS];

static bool has_fault(const char *name) {
    const char *fault = getenv("DOUBLE_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static CUptiResult alive(void) {
    if (shut_down)
        abort();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                           void *data) {
    (void)data;
    if (subscriber || has_fault("subscriber"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return alive();
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain) {
    (void)handle;
    domains[domain] = enable;
    return alive();
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    (void)handle;
    callbacks[domain][id] = enable;
    return alive();
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete) {
    request = on_request;
    complete = on_complete;
    return alive();
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    kinds[kind] = true;
    return alive();
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    kinds[kind] = false;
    return alive();
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    (void)context, (void)stream;
    *count = __atomic_exchange_n(&dropped, 0, __ATOMIC_RELAXED);
    return alive();
}

static void hand_over(bool all_finished) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < buffer_count; i++) {
        struct buffer *buffer = &buffers[i];
        CUpti_Activity *record = NULL;
        while (cuptiActivityGetNextRecord(buffer->bytes, buffer->filled, &record) ==
               CUPTI_SUCCESS) {
            if (all_finished || (uint8_t *)record < buffer->bytes + buffer->finished)
                continue;
            if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
                ((CUpti_ActivityKernel10 *)record)->end = 0;
            else /* The times of all copies and fills are in one place. */
                ((CUpti_ActivityMemcpy6 *)record)->end = 0;
        }
        complete(NULL, 0, buffer->bytes, buffer->size, buffer->filled);
    }
    buffer_count = 0;
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    /* The others hand over finished buffers, and a program's own wait has done that. */
    if (flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
        hand_over(false);
    return alive();
}

static void finish_work(void) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < buffer_count; i++)
        buffers[i].finished = buffers[i].filled;
    pthread_mutex_unlock(&lock);
}

CUresult cuCtxPushCurrent(CUcontext context) {
    pushed = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    *context = pushed;
    pushed = NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    alive();
    if (capturing)
        abort();
    while (has_fault("endless"))
        pause();
    if (pushed == (CUcontext)&the_context)
        finish_work();
    return CUDA_SUCCESS;
}

/* Gives the record its times, and puts it in a buffer. */
static void submit(void *record, size_t size, uint64_t *start, uint64_t *end, uint32_t stream,
                   uint64_t ns) {
    if (!kinds[((CUpti_Activity *)record)->kind])
        return;
    pthread_mutex_lock(&lock);
    *start = began_ns + stream_ns[stream];
    *end = began_ns + (stream_ns[stream] += ns);
    struct buffer *last = buffer_count ? &buffers[buffer_count - 1] : NULL;
    if (!last || last->filled + size > last->size) {
        size_t most_records;
        last = &buffers[buffer_count];
        *last = (struct buffer){0};
        request(&last->bytes, &last->size, &most_records);
        buffer_count += last->bytes != NULL;
    }
    if (last->bytes) {
        memcpy(last->bytes + last->filled, record, size);
        last->filled += size;
    } else {
        __atomic_add_fetch(&dropped, 1, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&lock);
}

#define SUBMIT(record, ns) \
    submit(&(record), sizeof(record), &(record).start, &(record).end, (record).streamId, ns)

static void shut(void) { shut_down = true; }

static void start_up(void) {
    cuptiGetTimestamp(&began_ns);
    atexit(shut);
}

struct call {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    CUpti_CallbackData data;
    uint64_t own;
};

static void tell(struct call *call, CUpti_ApiCallbackSite site) {
    static cudaError_t success = cudaSuccess;
    call->data.callbackSite = site;
    call->data.correlationData = &call->own;
    call->data.functionReturnValue = &success;
    if (domains[call->domain] || callbacks[call->domain][call->id])
        subscriber(NULL, call->domain, call->id, &call->data);
}

static struct call begin(const char *name, CUpti_CallbackId id) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_up);
    struct call call = {
        strncmp(name, "cuda", 4) == 0 ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API,
        id,
        {.functionName = name,
         .context = (CUcontext)&the_context,
         .correlationId = __atomic_add_fetch(&last_correlation, 1, __ATOMIC_RELAXED)},
        0};
    tell(&call, CUPTI_API_ENTER);
    return call;
}

static cudaError_t end(struct call *call) {
    tell(call, CUPTI_API_EXIT);
    return cudaSuccess;
}

static void run_kernel(uint32_t correlation, const char *name, unsigned us, const void *stream) {
    CUpti_ActivityKernel10 kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     .name = name,
                                     .correlationId = has_fault("unseen") ? 0 : correlation,
                                     .streamId = (uint32_t)(uintptr_t)stream};
    SUBMIT(kernel, us * UINT64_C(1000));
}

static void take_microseconds(uint64_t us) {
    uint64_t first_ns, now_ns;
    cuptiGetTimestamp(&first_ns);
    do
        cuptiGetTimestamp(&now_ns);
    while (now_ns - first_ns < 1000 * us);
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    (void)block, (void)arguments, (void)shared_bytes;
    struct call call = begin(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000);
    run_kernel(call.data.correlationId, function, grid.x, stream);
    if (has_fault("slow"))
        take_microseconds(8);
    return end(&call);
}

/* As a library such as cuBLAS launches. */
CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
                        void **arguments, void **extra) {
    (void)y, (void)z, (void)block_x, (void)block_y, (void)block_z, (void)shared_bytes;
    (void)arguments, (void)extra;
    struct call call = begin(__func__, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
    run_kernel(call.data.correlationId, (const char *)function, x, stream);
    end(&call);
    return CUDA_SUCCESS;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    static const uint8_t ways[] = {[cudaMemcpyHostToDevice] = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                                   [cudaMemcpyDeviceToHost] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                   [cudaMemcpyDeviceToDevice] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOD};
    (void)to, (void)from;
    struct call call = begin(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020);
    CUpti_ActivityMemcpy6 copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                  .copyKind = ways[kind],
                                  .bytes = bytes,
                                  .correlationId = call.data.correlationId};
    SUBMIT(copy, bytes);
    return end(&call);
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int device, size_t bytes) {
    (void)to, (void)to_device, (void)from;
    struct call call = begin(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyPeer_v4000);
    CUpti_ActivityMemcpyPtoP4 copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                      .deviceId = (uint32_t)device,
                                      .bytes = bytes,
                                      .correlationId = call.data.correlationId};
    SUBMIT(copy, bytes);
    return end(&call);
}

cudaError_t cudaMemset(void *to, int value, size_t bytes) {
    (void)to, (void)value;
    struct call call = begin(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaMemset_v3020);
    CUpti_ActivityMemset4 fill = {.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                  .bytes = bytes,
                                  .correlationId = call.data.correlationId};
    SUBMIT(fill, bytes);
    return end(&call);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    (void)stream, (void)mode;
    struct call call = begin(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaStreamBeginCapture_v10000);
    capturing = true;
    return end(&call);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    (void)stream, (void)graph;
    struct call call = begin(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaStreamEndCapture_v10000);
    capturing = false;
    return end(&call);
}

static void *deliver(void *unused) {
    hand_over(true);
    return unused;
}

/* CUPTI's own thread then hands the buffers over, with what other threads have launched since. */
cudaError_t cudaDeviceSynchronize(void) {
    struct call call = begin(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020);
    pthread_t worker;
    pthread_create(&worker, NULL, deliver, NULL);
    pthread_join(worker, NULL);
    return end(&call);
}
