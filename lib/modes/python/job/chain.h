/* Follows a thread's chain of Python frames, without the GIL.
 *
 * A signal may come while a frame is half built, and a waiting thread may wake. So no pointer is
 * trusted: each may lead nowhere, to something else, or round in a circle. */
#pragma once

#include "modes/python/job/reads.h"

struct python_frame {
    uintptr_t code_object;
    uintptr_t instruction; /* Its address, or in older versions its offset. */
    /* Its outermost frame tells where a native call of the interpreter's loop is: this is an
     * address in that call's stack frame. It is 0 for the others, and where each frame has a call.
     */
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
