/* What the CUDA mode calls the things that it leaves in a profile. */
#pragma once

#include "profile/gpu_names.h"

#define GPU_LEFT_OUT "profile.cuda and the cuda.* options are left out: "
#define GPU_RUNTIME_CALL "cupti.runtimeAPI"
#define GPU_BUSY "gpu.busy"
#define GPU_LAUNCHES "gpu.kernels"
#define GPU_WORK_CALLS "gpu.calls"
#define GPU_BYTES_IN "gpu.bytes.htod"
#define GPU_BYTES_OUT "gpu.bytes.dtoh"
#define GPU_BYTES_OTHER "gpu.bytes.other"
#define GPU_DROPPED "gpu.dropped"
