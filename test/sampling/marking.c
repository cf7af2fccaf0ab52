/* Spends its time marking regions, so that most samples fall in the library. */
#include "work.h"

#include <caliper/cali.h>

APART static void mark(void) {
    for (int i = 0; i < 10000; i++) {
        CALI_MARK_BEGIN("short");
        CALI_MARK_END("short");
    }
    KEEP_FRAME();
}

int main(void) {
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < 0.5)
        mark();
    return 0;
}
