/* Copies an operation that has only just been filled in. A plain assignment would read several
 * fields at once, and the processor would then wait for all earlier stores to reach its cache. */
#pragma once

#include "base/compiler.h"
#include "job/core/tracer.h"

_Static_assert(offsetof(struct tracer_operation, failed) == 43, "a new field must be copied too");

HOT_INLINE void tracer_copy(struct tracer_operation *to,
                            const volatile struct tracer_operation *from) {
    to->communicator = from->communicator;
    to->request = from->request;
    to->bytes_out = from->bytes_out;
    to->bytes_in = from->bytes_in;
    to->partner = from->partner;
    to->tag = from->tag;
    to->kind = from->kind;
    to->stage = from->stage;
    to->collective = from->collective;
    to->failed = from->failed;
}
