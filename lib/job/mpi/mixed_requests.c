#include "job/mpi/mixed_requests.h"

#include "job/mpi/sites.h"

#include <errno.h>

static struct mixed_requests *state_of_thread(void) {
    return &handles_current()->outermost->several;
}

void mixed_requests_begin(struct journal_node *node, int count, const MPI_Request *requests) {
    struct mixed_requests *state = state_of_thread();
    int saved_errno = errno;

    state->node = node;
    state->group = LABEL_GROUP(call_label);
    state->ticks_before = node->ticks;
    state->requests = requests;
    state->each.count = 0;

    for (int i = 0; state->node && i < count; i++) {
        struct request_share *share = ARRAY_ADD(state->each);
        if (share)
            share->group = LABEL_GROUP(labels_of_request((const handle_bits *)&requests[i]));
        else
            state->node = NULL;
    }

    errno = saved_errno;
}

static struct journal_node *node_of(const struct mixed_requests *state, uint32_t group) {
    struct journal_node *sibling = NULL;
    if (group && group != state->group)
        sibling = site_sibling(state->node, state->group, group);
    return sibling ? sibling : state->node;
}

uint32_t mixed_requests_node_of(const struct journal_node *node, int index) {
    struct mixed_requests *state = state_of_thread();
    if (state->node != node)
        return 0;

    state->each.items[index].has_share = true;
    return tree_offset(&thread_locals.thread->tree, node_of(state, state->each.items[index].group));
}

/* Returns how many requests have a share. */
static uint32_t choose_sharers(struct mixed_requests *state) {
    uint32_t sharers = 0;
    for (uint32_t i = 0; i < state->each.count; i++) {
        struct request_share *share = &state->each.items[i];
        share->has_share |= share->group && state->requests[i] == MPI_REQUEST_NULL;
        sharers += share->has_share;
    }

    bool completed_none = !sharers;
    for (uint32_t i = 0; completed_none && i < state->each.count; i++) {
        state->each.items[i].has_share = state->each.items[i].group;
        sharers += state->each.items[i].has_share;
    }

    return sharers;
}

void mixed_requests_end(const struct journal_node *node) {
    struct mixed_requests *state = state_of_thread();
    if (state->node != node)
        return;

    uint32_t sharers = choose_sharers(state);
    uint64_t share_ticks = sharers ? (node->ticks - state->ticks_before) / sharers : 0;
    uint64_t calls = 1; /* The call counts once, for the first of them. */

    for (uint32_t i = 0; i < state->each.count; i++) {
        if (!state->each.items[i].has_share)
            continue;

        struct journal_node *sharer = node_of(state, state->each.items[i].group);
        state->node->ticks -= share_ticks;
        state->node->calls -= calls;
        sharer->ticks += share_ticks;
        sharer->calls += calls;
        calls = 0;
    }

    state->node = NULL;
}
