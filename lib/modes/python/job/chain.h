/* Follows a thread's chain of Python frames, without the GIL.
 *
 * A signal may come while a frame is half built, and a waiting thread may wake. So no pointer is
 * trusted: each may lead nowhere, to something else, or round in a circle. */
#pragma once

#include "modes/python/job/reads.h"

struct python_frame {
    uintptr_t code_object;
    uintptr_t instruction; /* Its address, or in older versions its offset. */
    /* If this is the outermost frame that one call of the interpreter's loop runs, an address in
     * that call's stack frame. Otherwise 0, as it always is with CALL_PER_FRAME. */
    uintptr_t call_address;
};

struct python_chain {
    struct reads *reads;
    uintptr_t next, call_record;
    uint32_t steps;
};

/* Each returns false if the thread runs no Python. The first takes a PyThreadState, and the second
 * searches the main interpreter's for one. */
bool chain_from_state(struct python_chain *chain, struct reads *reads, uintptr_t state);
bool chain_from_thread(struct python_chain *chain, struct reads *reads, pid_t thread);

/* Gives the frames, innermost first. One that only marks a call has no code object. */
bool chain_next(struct python_chain *chain, struct python_frame *frame);

/* Only the innermost frame, by plain loads, and without its `call_address`. False if there is none,
 * or it only marks a call. */
bool chain_load_innermost(uintptr_t state, struct python_frame *frame);
