#include "job/core/coarse_clock.h"

#include "base/gaps.h"

/* With so many steps, what takes a tenth of the run has a standard error of 1.8%. */
enum { STEPS_IN_RUN = 30000, SHORTEST_STEP_NS = 1000000, LONGEST_STEP_NS = 20000000 };

uint64_t coarse_ticks;

/* Of the steps so far, in microseconds. */
static uint64_t sum, sum_of_squares;

void coarse_clock_step(struct journal_header *header) {
    uint64_t before = SHARED_LOAD(coarse_ticks), now = clock_counter();

    /* If the process dies, its open frames must reach as far as the estimates inside them. */
    SHARED_STORE(header->seen_ticks, now);
    SHARED_STORE(coarse_ticks, now);
    if (!before || now < before)
        return;

    /* A step may come late, as on a busy core. The bounds of the errors then grow with it. */
    uint64_t length = clock_ticks_to_ns(now - before, SHARED_LOAD(header->rate)) / 1000 + 1;
    length = length < INT32_MAX ? length : INT32_MAX;
    sum += length;
    sum_of_squares += length * length;
    SHARED_STORE(header->coarse_step_ns, sum_of_squares / sum * 1000);
}

uint64_t coarse_clock_draw_ns(uint64_t elapsed_ns, uint64_t step_cost_ns, uint32_t millionths) {
    static uint64_t random;
    if (!random)
        random = clock_counter();

    uint64_t mean_ns = elapsed_ns / STEPS_IN_RUN;
    uint64_t affordable_ns = step_cost_ns * 1000000 / millionths;
    if (mean_ns < affordable_ns)
        mean_ns = affordable_ns;
    if (mean_ns < SHORTEST_STEP_NS)
        mean_ns = SHORTEST_STEP_NS;
    if (mean_ns > LONGEST_STEP_NS)
        mean_ns = LONGEST_STEP_NS;

    /* Equal steps could keep pace with a loop, and always fall in the same part of it. */
    return mean_ns / 2 + gaps_draw(&random, mean_ns / 2);
}

void coarse_clock_stop(void) { SHARED_STORE(coarse_ticks, 0); }
