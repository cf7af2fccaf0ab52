#include "modes/sampling/job/work_before.h"

#include "job/core/next_wait.h"

enum { STACK_LIMIT = 4096 };

/* The stacks that have been sampled since the last call that could wait. */
static struct {
    struct pending_stack {
        uint32_t frame;
        uint64_t ns;
    } stacks[STACK_LIMIT];
    uint32_t count;
    uint32_t sent;        /* So many of them have been counted before a send already. */
    uint32_t wait_number; /* The first result that has not been read. */
} pending;

static void count_before(struct tree *frames, const struct pending_stack *stack,
                         uint64_t site_key) {
    struct journal_frame *work = tree_find(frames, stack->frame, site_key);
    if (!work && tree_has_room_for_frames(frames))
        work = tree_new_frame(frames, stack->frame, site_key, JOURNAL_WORK_BEFORE);
    if (work)
        SHARED_STORE(work->ns, work->ns + stack->ns);
}

void work_before_update(struct tree *frames, uint32_t wait_count) {
    while ((int32_t)(wait_count - pending.wait_number) > 0) {
        struct next_wait wait = next_wait_result(pending.wait_number++);
        uint32_t first = wait.is_send ? pending.sent : 0;
        for (uint32_t i = first; wait.site_key && i < pending.count; i++)
            count_before(frames, &pending.stacks[i], wait.site_key);

        if (!wait.is_send)
            pending.count = 0;
        pending.sent = pending.count;
    }
}

/* A thread that only ever sends would fill the list with stacks that have their site. */
static void drop_sent(void) {
    pending.count -= pending.sent;
    memmove(pending.stacks, pending.stacks + pending.sent, pending.count * sizeof *pending.stacks);
    pending.sent = 0;
}

void work_before_add(struct tree *frames, const struct journal_frame *frame, uint64_t ns,
                     uint32_t wait_number) {
    work_before_update(frames, wait_number);
    if (pending.count == STACK_LIMIT)
        drop_sent();

    uint32_t offset = journal_offset(frames->journal, frame), at = pending.sent;
    while (at < pending.count && pending.stacks[at].frame != offset)
        at++;

    if (at < pending.count)
        pending.stacks[at].ns += ns;
    else if (at < STACK_LIMIT)
        pending.stacks[pending.count++] = (struct pending_stack){offset, ns};
}
