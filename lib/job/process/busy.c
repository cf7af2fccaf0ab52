#include "job/process/busy.h"

#include "os/unwind.h"

THREAD_LOCAL uintptr_t busy_frame;

/* A handler may have left our work for good, with longjmp. The stack is then above it. */
bool busy_confirm(uintptr_t frame) {
    if (frame >= busy_frame && UNWIND_WORKS && !unwind_is_in_signal_handler())
        busy_frame = 0;
    return busy_frame != 0;
}
