/* Names for GPU work that belong to the format: Caliper's files are read into them too. */
#pragma once

#define GPU_KERNEL "cupti.kernel.name"
#define GPU_TIME "gpu.time"
