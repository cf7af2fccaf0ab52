/* clang may end a function by jumping into its runtime. The address that OMPT then gives for the
 * region lies in the function's caller. */
#pragma once

#include <stdint.h>

/* An address inside the instruction that started the region, as far as that can be found. */
uintptr_t tail_calls_find_fork(const void *return_address);
