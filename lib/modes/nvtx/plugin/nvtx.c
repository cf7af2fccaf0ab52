/* Forwards regions to Nsight. This is not part of cuda.so, because Nsight brings its own CUPTI. */
#include "base/compiler.h"

#include <nvtx3/nvToolsExt.h>
#include <ranktap/mode.h>
#include <string.h>

static bool nvtx_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                      void **state) {
    (void)state;
    if (strcmp(host->config(channel), "nvtx") != 0)
        return false;

    host->watch(channel, RANKTAP_ANNOTATIONS |
                             (host->enabled(channel, "profile.mpi") ? RANKTAP_MPI_CALL : 0));
    return true;
}

/* A scope's `local` counts its open ranges: a frame entered before the channel started has none. */
static void nvtx_enter(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    nvtxRangePushA(frame->name);
    scope->local = (void *)((uintptr_t)scope->local + 1);
}

static void nvtx_leave(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    (void)frame;
    if (!scope->local)
        return;

    nvtxRangePop();
    scope->local = (void *)((uintptr_t)scope->local - 1);
}

static void nvtx_thread_stop(struct ranktap_scope *scope) {
    while (scope->local)
        nvtx_leave(scope, NULL);
}

EXPORT const struct ranktap_mode ranktap_mode = {.abi = RANKTAP_MODE_ABI,
                                                 .name = "nvtx",
                                                 .open = nvtx_open,
                                                 .thread_stop = nvtx_thread_stop,
                                                 .enter = nvtx_enter,
                                                 .leave = nvtx_leave};
