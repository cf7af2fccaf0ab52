/* What the region macros cost with no config. They count in line, so this links the library. */
#include "batches.h"

#include <caliper/cali.h>
#include <stdio.h>

enum { ROUNDS = 3000 };

static void nothing(void) { __asm__ volatile("" ::: "memory"); }

static void region(void) {
    CALI_MARK_BEGIN("kernel");
    nothing(); /* Or the two counts would cancel. */
    CALI_MARK_END("kernel");
}

int main(void) {
    struct step_times best = compare_batches(region, nothing, ROUNDS);
    printf("CALI_MARK_BEGIN and CALI_MARK_END with no config: %.1f ns\n",
           best.with_ns - best.without_ns);
    return 0;
}
