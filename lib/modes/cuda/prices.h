/* What recording costs the calling thread. Most of it is inside CUPTI, where no clock of ours sees
 * it, so these are from `make bench-cuda` on an H100. */
#pragma once

enum {
    CUDA_PRICE_OF_CALL_NS = 200,  /* Under profile.cuda, a runtime call. */
    CUDA_PRICE_OF_WORK_NS = 1500, /* Under the other options, a call that gives the GPU work. */
};
