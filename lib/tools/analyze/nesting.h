/* Turns one thread's events into steps that nest, calls, and the calls' actions. These work on the
 * thread that is being read, at the loader's `now_ns`. */
#pragma once

#include "tools/analyze/loader.h"

void nesting_begin(struct loader *loader, uint32_t thread);
void nesting_enter(struct loader *loader, uint32_t region);
void nesting_leave(struct loader *loader, uint32_t region);
/* `request` is NULL for a blocking operation. */
void nesting_post(struct loader *loader, struct trace_operation operation, const uint64_t *request);
/* `described` is NULL if the post described the operation already. */
void nesting_complete(struct loader *loader, const struct trace_operation *described,
                      uint64_t request);
/* Completes a send that ended in an error. */
void nesting_fail_send(struct loader *loader, uint64_t request);
/* Returns its index. */
uint32_t nesting_mark(struct loader *loader, struct trace_mark mark);
void nesting_iterate(struct loader *loader, bool begins);
/* The region about to be left stands for many calls, which took that long in all. */
void nesting_fold(struct loader *loader, uint64_t inside_ns);
void nesting_switch(struct loader *loader, bool on);
void nesting_end(struct loader *loader);
