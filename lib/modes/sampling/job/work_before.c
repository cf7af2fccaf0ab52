#include "modes/sampling/job/work_before.h"

#include "base/clock.h"
#include "job/core/next_wait.h"

enum { STACK_LIMIT = 4096 };

/* A wait is compared with the site's usual one only after so many, and only if the work before it
 * took no more than so many of the site's usual steps. Work that is done once, such as a
 * checkpoint, would put many samples on one side by chance. */
enum { FEWEST_EARLIER_CALLS = 5, LONGEST_IN_STEPS = 2 };

/* The stacks that have been sampled since the last call that could wait. */
static struct {
    struct pending_stack {
        uint32_t frame;
        uint64_t ns;
    } stacks[STACK_LIMIT];
    uint32_t count;
    uint32_t sent;        /* So many of them have been counted before a send already. */
    uint32_t waited;      /* So many led to a wait, and are kept until its length is known. */
    uint32_t wait_number; /* The first result that has not been read. */
    uint64_t began_ns, sample_ns; /* When the first sample came, and what the latest stood for. */
} pending;

static void count_before(struct tree *frames, const struct pending_stack *stack,
                         uint64_t site_key) {
    struct journal_frame *work = tree_find(frames, stack->frame, site_key);
    if (!work && tree_has_room_for_frames(frames))
        work = tree_new_frame(frames, stack->frame, site_key, JOURNAL_WORK_BEFORE);
    if (work)
        SHARED_STORE(work->ns, work->ns + stack->ns);
}

static void count_range(struct tree *frames, uint32_t first, uint32_t end, uint64_t site_key) {
    for (uint32_t i = first; site_key && i < end; i++)
        count_before(frames, &pending.stacks[i], site_key);
}

/* For stacks that have been counted. */
static void drop_first(uint32_t count) {
    pending.count -= count;
    pending.sent -= count;
    pending.waited = 0;
    memmove(pending.stacks, pending.stacks + count, pending.count * sizeof *pending.stacks);
}

static bool is_usual_step(struct next_wait wait) {
    uint64_t ns = 0;
    for (uint32_t i = 0; i < pending.waited; i++)
        ns += pending.stacks[i].ns;

    if (wait.earlier_calls < FEWEST_EARLIER_CALLS)
        return false;
    uint64_t step_ns = (clock_monotonic_ns() - pending.began_ns) / wait.earlier_calls;
    return ns <= LONGEST_IN_STEPS * (step_ns + pending.sample_ns);
}

static void take_result(struct tree *frames, struct next_wait wait) {
    bool is_verdict = wait.kind == NEXT_WAIT_CAME_LATE || wait.kind == NEXT_WAIT_CAME_EARLY;
    uint64_t side = wait.kind == NEXT_WAIT_CAME_LATE ? JOURNAL_CAME_LATE : JOURNAL_CAME_EARLY;
    if (is_verdict && is_usual_step(wait))
        count_range(frames, 0, pending.waited, wait.site_key | side);

    drop_first(pending.waited);
    if (is_verdict)
        return;

    count_range(frames, wait.kind == NEXT_WAIT_SEND ? pending.sent : 0, pending.count,
                wait.site_key);
    pending.sent = pending.count;
    if (wait.kind == NEXT_WAIT_FOUND)
        pending.waited = pending.count;
}

void work_before_update(struct tree *frames, uint32_t wait_count) {
    while ((int32_t)(wait_count - pending.wait_number) > 0)
        take_result(frames, next_wait_result(pending.wait_number++));
}

void work_before_add(struct tree *frames, const struct journal_frame *frame, uint64_t ns,
                     uint32_t wait_number) {
    work_before_update(frames, wait_number);
    pending.sample_ns = ns;
    if (!pending.began_ns)
        pending.began_ns = clock_monotonic_ns();

    /* A thread that only ever sends would fill the list with stacks that have their site. */
    if (pending.count == STACK_LIMIT)
        drop_first(pending.sent);

    uint32_t offset = journal_offset(frames->journal, frame), at = pending.sent;
    while (at < pending.count && pending.stacks[at].frame != offset)
        at++;

    if (at < pending.count)
        pending.stacks[at].ns += ns;
    else if (at < STACK_LIMIT)
        pending.stacks[pending.count++] = (struct pending_stack){offset, ns};
}
