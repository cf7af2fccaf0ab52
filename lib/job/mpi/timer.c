#include "job/mpi/timer.h"

word timer_stop_word(word result) {
    marks_leave_call(thread_locals.thread);
    return result;
}

double timer_stop_double(double result) {
    marks_leave_call(thread_locals.thread);
    return result;
}
