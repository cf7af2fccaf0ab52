/* The GPU's work, which CUPTI reports in buffers some time after the calls that launched it. */
#pragma once

#include <cupti.h>
#include <ranktap/mode.h>

enum gpu_metric {
    TIME,
    BUSY,
    KERNELS,
    COPIES,
    CALLS,
    BYTES_IN,
    BYTES_OUT,
    BYTES_OTHER,
    GPU_METRICS
};

/* Declares the metrics in a channel. The first call starts the tracing. */
CUptiResult activity_open(const struct ranktap_host *host, struct ranktap_channel *channel);
void activity_stop(void);
/* Call as a call that gives the GPU work begins. Notes where the thread is. */
void activity_note_launch(const CUpti_CallbackData *call);
/* Waits for the GPU if that is safe, and credits all that it has done. */
void activity_collect(void);
/* Records how many records were lost, and warns if any were. */
void activity_warn(struct ranktap_channel *channel);
