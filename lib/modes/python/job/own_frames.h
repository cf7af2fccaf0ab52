/* Says when a thread may read its own frames with plain loads, which cost far less than reads.h's
 * copies.
 *
 * A thread that has called out of Python has a whole chain of frames, each of which keeps its code
 * alive, and only that thread can change the chain. The exception is the interpreter's shutdown, in
 * which the main thread frees the others' frames under them. So those workers share one permit,
 * which the main thread takes for good before it shuts down. */
#pragma once

#include <sys/types.h>

enum frames_permit { PERMIT_NONE, PERMIT_MAIN, PERMIT_WORKER };

/* The calling thread's id, without a system call. */
pid_t own_frames_thread(void);

/* Never waits. Only one thread at a time has each permit. */
enum frames_permit own_frames_take_permit(void);
void own_frames_return_permit(enum frames_permit permit);

/* Call the first only if the second will be called before the shutdown. */
void own_frames_allow_workers(void);
void own_frames_stop_workers(void);
