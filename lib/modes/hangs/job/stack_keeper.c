#include "modes/hangs/job/stack_keeper.h"

#include "base/clock.h"
#include "job/core/thread.h"
#include "modes/hangs/crash_records.h"

enum { FOLLOWED_DEPTH = 160 };

/* A frame is steady once it has lasted this long, or for half of the time outside MPI. */
#define STEADY_NS (2 * NS_PER_SECOND)
#define WORKER_TURN_NS (NS_PER_SECOND / 2)

/* Samples come one at a time, so these need no lock. */
static struct stored_stacks *stored;
static unsigned lead_turn, worker_turn;
static int worker_id;

/* The lead thread's frames from the outermost, and since when each has been there. */
static struct {
    uint32_t depth;
    uint64_t left_mpi_ticks;
    struct {
        uint64_t code, since_ticks;
    } frames[FOLLOWED_DEPTH];
} followed;

static uint64_t ns_between(uint64_t earlier_ticks, uint64_t later_ticks) {
    if (later_ticks < earlier_ticks)
        return 0;
    return clock_ticks_to_ns(later_ticks - earlier_ticks,
                             SHARED_LOAD(runtime.journal.header->rate));
}

static void follow(const struct ranktap_sample *sample) {
    uint32_t depth = sample->depth < FOLLOWED_DEPTH ? sample->depth : FOLLOWED_DEPTH;
    bool is_same = true;

    for (uint32_t i = 0; i < depth; i++) {
        uint64_t code = sample->codes[sample->depth - 1 - i];
        is_same = is_same && i < followed.depth && followed.frames[i].code == code;
        if (!is_same) {
            followed.frames[i].code = code;
            followed.frames[i].since_ticks = sample->ticks;
        }
    }

    followed.depth = depth;
    if (sample->in_mpi || !followed.left_mpi_ticks)
        followed.left_mpi_ticks = sample->ticks;
}

/* An endless loop is in the last steady frame's callee. What lies further in is there by chance. */
static uint32_t count_passing(const struct ranktap_sample *sample) {
    uint64_t least_ns = ns_between(followed.left_mpi_ticks, sample->ticks) / 2;
    if (least_ns > STEADY_NS)
        least_ns = STEADY_NS;

    uint32_t steady = 0;
    while (steady < followed.depth &&
           ns_between(followed.frames[steady].since_ticks, sample->ticks) >= least_ns)
        steady++;
    return sample->depth - steady;
}

/* A copy of the journal may be made at any time, which the check allows for. */
__attribute__((no_sanitize("thread"))) static void
store(struct stored_stack *stack, const struct ranktap_sample *sample, uint32_t changing_frames) {
    stack->ticks = sample->ticks;
    stack->changing_frames = changing_frames;
    stack->depth = sample->depth < STORED_STACK_DEPTH ? sample->depth : STORED_STACK_DEPTH;
    for (uint32_t i = 0; i < stack->depth; i++)
        stack->codes[i] = sample->codes[i];

    if (stack->depth < sample->depth)
        stack->codes[stack->depth - 1] = JOURNAL_CODE_DEEPER;
    stack->check = stored_stack_check(stack);
}

/* Threads that only spin for work have short stacks, and must not crowd out the one that has it. */
static bool is_better_worker(const struct ranktap_sample *sample) {
    const struct stored_stack *latest = &stored->worker[worker_turn % 2];
    return sample->thread_id == worker_id || sample->depth > latest->depth ||
           ns_between(latest->ticks, sample->ticks) > WORKER_TURN_NS;
}

static void take_sample(void *state, const struct ranktap_sample *sample) {
    const struct ranktap_thread *lead = ACQUIRE(thread_lead);
    (void)state;
    if (sample->mpi_thread || !JOURNAL_CODE_MODULE(sample->codes[0]))
        return;

    if (lead && sample->thread_id == SHARED_LOAD(lead->id)) {
        follow(sample);
        store(&stored->lead[++lead_turn % 2], sample, count_passing(sample));
    } else if (is_better_worker(sample)) {
        worker_id = sample->thread_id;
        store(&stored->worker[++worker_turn % 2], sample, 0);
    }
}

void stack_keeper_open(const struct ranktap_host *host, struct ranktap_channel *channel) {
    if (!stored)
        stored = journal_add_data(&runtime.journal, DATA_STACKS, sizeof *stored);
    if (stored)
        host->take_samples(channel, take_sample);
}
