/* The CUDA mode. CUPTI takes one subscriber a process, so all channels share ours. */
#include "base/error.h"
#include "base/text.h"
#include "modes/cuda/names.h"
#include "modes/cuda/plugin/activity.h"
#include "modes/cuda/plugin/calls.h"
#include "modes/cuda/plugin/contexts.h"
#include "modes/cuda/plugin/threads.h"
#include "spec/mode_columns.h"

#include <errno.h>
#include <stdlib.h>

/* clang-format off */
#define SECONDS(name, alias, metric, statistic) \
    {"cuda.gputime", {name, alias, "sec", metric, RANKTAP_##statistic, RANKTAP_DOUBLE, 9}}
#define MEGABYTES(name, alias, metric, statistic) \
    {"cuda.memcpy", {name, alias, "MB", metric ".self", RANKTAP_##statistic, RANKTAP_DOUBLE, 6}}

static const struct mode_column time_columns[] = {
    SECONDS("min#iscale#t.gpu.c", "Min GPU time (I)", GPU_TIME, MIN),
    SECONDS("avg#iscale#t.gpu.c", "Avg GPU time (I)", GPU_TIME, AVG),
    SECONDS("max#iscale#t.gpu.c", "Max GPU time (I)", GPU_TIME, MAX),
    SECONDS("sum#iscale#t.gpu.c", "Total GPU time (I)", GPU_TIME, SUM),
    SECONDS("min#scale#t.gpu.c", "Min GPU time (E)", GPU_TIME ".self", MIN),
    SECONDS("avg#scale#t.gpu.c", "Avg GPU time (E)", GPU_TIME ".self", AVG),
    SECONDS("max#scale#t.gpu.c", "Max GPU time (E)", GPU_TIME ".self", MAX),
    SECONDS("sum#scale#t.gpu.c", "Total GPU time (E)", GPU_TIME ".self", SUM),
    SECONDS("iscale#t.gpu.c", "GPU time (I)", GPU_TIME, EACH_RANK),
    SECONDS("scale#t.gpu.c", "GPU time (E)", GPU_TIME ".self", EACH_RANK),
};

/* For cuda-activity-profile. cuda-activity-report lays out its own. */
static const struct mode_column activity_columns[] = {
    SECONDS("scale#cupti.activity.duration", "time (gpu)", GPU_TIME ".self", EACH_RANK),
};

static const struct mode_column copy_columns[] = {
    MEGABYTES("avg#sum#cuda.memcpy.htod", "Copy CPU->GPU (avg)", GPU_BYTES_IN, AVG),
    MEGABYTES("max#sum#cuda.memcpy.htod", "Copy CPU->GPU (max)", GPU_BYTES_IN, MAX),
    MEGABYTES("avg#sum#cuda.memcpy.dtoh", "Copy GPU->CPU (avg)", GPU_BYTES_OUT, AVG),
    MEGABYTES("max#sum#cuda.memcpy.dtoh", "Copy GPU->CPU (max)", GPU_BYTES_OUT, MAX),
    MEGABYTES("sum#cuda.memcpy.htod", "Copy CPU->GPU", GPU_BYTES_IN, EACH_RANK),
    MEGABYTES("sum#cuda.memcpy.dtoh", "Copy GPU->CPU", GPU_BYTES_OUT, EACH_RANK),
};
/* clang-format on */

struct wants {
    bool calls, activities;
};

static const struct ranktap_host *host;
static CUpti_SubscriberHandle subscriber;
static uint32_t call_users, activity_users;

static void on_entry(const CUpti_CallbackData *call, bool is_runtime, enum call_kind kind) {
    /* A call that opened a frame is marked with an address of ours. A plain flag would not do: a
     * call that began before we subscribed may end with any value there. */
    if (is_runtime) {
        bool has_frame =
            SHARED_LOAD(call_users) && host->begin_frame(GPU_RUNTIME_CALL, call->functionName);
        *call->correlationData = has_frame ? (uintptr_t)&subscriber : 0;
    }

    if (kind == CALL_GIVES_WORK)
        activity_note_launch(call);
    else if (kind == CALL_BEGINS_CAPTURE)
        contexts_begin_capture();
}

/* The runtime and the driver number these results alike. */
static bool leaves_capture(const CUpti_CallbackData *call, enum call_kind kind) {
    if (kind != CALL_BEGINS_CAPTURE && kind != CALL_ENDS_CAPTURE)
        return false;

    CUresult result = *(const CUresult *)call->functionReturnValue;
    if (kind == CALL_BEGINS_CAPTURE)
        return result != CUDA_SUCCESS;
    return result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
           result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

static void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const CUpti_CallbackData *call) {
    bool is_runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    enum call_kind kind = calls_kind(domain, id);
    if (call->callbackSite == CUPTI_API_ENTER) {
        on_entry(call, is_runtime, kind);
        return;
    }

    if (leaves_capture(call, kind))
        contexts_end_capture();
    if (is_runtime && *call->correlationData == (uintptr_t)&subscriber)
        host->end_frame(GPU_RUNTIME_CALL);
}

static void CUPTIAPI on_event(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void *data) {
    (void)unused;
    int saved_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_call(domain, id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE &&
             id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        contexts_remove(((const CUpti_ResourceData *)data)->context);

    errno = saved_errno;
}

/* The subscription is kept to the end: a call under way must still get its exit. */
static CUptiResult subscribe(struct wants wants) {
    CUpti_SubscriberHandle handle = subscriber;
    CUptiResult result = handle ? CUPTI_SUCCESS : cuptiSubscribe(&handle, on_event, NULL);
    if (result != CUPTI_SUCCESS)
        return result;

    subscriber = handle;
    if (wants.calls)
        result = cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);

    if (result == CUPTI_SUCCESS && wants.activities)
        result = calls_enable(subscriber);
    if (result == CUPTI_SUCCESS && wants.activities)
        result = cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                     CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);

    return result;
}

static void warn_of_failure(struct ranktap_channel *channel, CUptiResult result) {
    const char *code = "an unknown error";
    struct error warning;

    cuptiGetResultString(result, &code);
    error_format(&warning, GPU_LEFT_OUT "%s (%s)",
                 result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                     ? "another tool, such as Nsight or cuda-gdb, is using CUPTI"
                     : "CUPTI finds no driver or no GPU that it can use",
                 code);
    host->warn(channel, warning.text);
}

static void collect_before_flush(void *state) {
    (void)state;
    activity_collect();
}

static void show_activities(struct ranktap_channel *channel) {
    if (has_prefix(host->config(channel), "cuda-activity-"))
        mode_add_columns(host, channel, activity_columns, COUNT_OF(activity_columns));
    else
        mode_add_columns(host, channel, time_columns, COUNT_OF(time_columns));

    mode_add_columns(host, channel, copy_columns, COUNT_OF(copy_columns));
    host->show(channel, GPU_KERNEL,
               RANKTAP_IN_TABLE | (host->enabled(channel, "show_kernels") ? RANKTAP_IN_TREE : 0));
    host->before_flush(channel, collect_before_flush);
}

static bool cuda_open(const struct ranktap_host *given, struct ranktap_channel *channel,
                      void **state) {
    struct wants wants = {given->enabled(channel, "profile.cuda"),
                          given->enabled(channel, "cuda.gputime") ||
                              given->enabled(channel, "cuda.memcpy")};
    if (!wants.calls && !wants.activities)
        return false;

    if (!host) {
        host = given;
        threads_name_cuptis();
    }

    CUptiResult result = subscribe(wants);
    if (result == CUPTI_SUCCESS && wants.activities)
        result = activity_open(host, channel);

    if (result != CUPTI_SUCCESS) {
        warn_of_failure(channel, result);
        return false;
    }

    *state = malloc(sizeof wants);
    if (!*state)
        return false;

    *(struct wants *)*state = wants;
    if (wants.calls)
        host->show(channel, GPU_RUNTIME_CALL, RANKTAP_IN_TREE);
    if (wants.activities)
        show_activities(channel);

    SHARED_STORE(call_users, call_users + wants.calls);
    activity_users += wants.activities;
    return true;
}

static void cuda_flush(void *state, struct ranktap_channel *channel) {
    if (((const struct wants *)state)->activities)
        activity_warn(channel);
}

static void cuda_close(void *state) {
    const struct wants *wants = state;
    SHARED_STORE(call_users, call_users - wants->calls);
    if (wants->activities && !--activity_users)
        activity_stop();
    free(state);
}

EXPORT const struct ranktap_mode ranktap_mode = {.abi = RANKTAP_MODE_ABI,
                                                 .name = "cuda",
                                                 .open = cuda_open,
                                                 .flush = cuda_flush,
                                                 .close = cuda_close};
