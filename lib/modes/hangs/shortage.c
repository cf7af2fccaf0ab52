#include "modes/hangs/shortage.h"

/* Of one class of tags: what the receives want, less what has been sent. */
struct shortage {
    int64_t count;
    uint64_t tag_sum;
    bool is_known, has_culprit;
};

static uint32_t class_of(const struct operation *receive) {
    return (uint32_t)receive->tag % WATCH_TAG_CLASSES;
}

static bool is_exact_receive(const struct operation *operation) {
    return operation->kind == WATCH_RECEIVE && !PLACE_IS_ANY(operation->peer) &&
           operation->tag != WAITS_ANY_TAG;
}

static bool is_short(const struct shortage *shortage) {
    return shortage->is_known && (shortage->count > 0 || (!shortage->count && shortage->tag_sum));
}

/* Whether the sums show that just this receive's message is missing, or came with another tag. */
static bool is_culprit(const struct shortage *shortage, const struct operation *receive) {
    uint64_t rest = watch_tag_term(receive->tag) - shortage->tag_sum;
    if (shortage->count == 0)
        return rest == watch_tag_term((int32_t)rest);
    return shortage->count == 1 && rest == 0;
}

/* For receives that all have one peer on one communicator. */
static void mark_for_peer(const struct waits *waits, struct operation *first,
                          const struct operation *end) {
    struct shortage shortages[WATCH_TAG_CLASSES] = {0};
    for (uint32_t tag_class = 0; tag_class < WATCH_TAG_CLASSES; tag_class++) {
        const struct backlog *sent =
            waits_backlog(waits, first->communicator, first->peer, first->own_place, tag_class);
        if (sent && sent->pending > 0)
            shortages[tag_class] = (struct shortage){-sent->pending, -sent->tag_sum, true, false};
    }

    for (const struct operation *at = first; at < end; at++) {
        shortages[class_of(at)].count += at->copies;
        shortages[class_of(at)].tag_sum += at->copies * watch_tag_term(at->tag);
    }

    for (const struct operation *at = first; at < end; at++)
        shortages[class_of(at)].has_culprit |= is_culprit(&shortages[class_of(at)], at);

    for (struct operation *at = first; at < end; at++) {
        const struct shortage *shortage = &shortages[class_of(at)];
        at->lacks_message =
            is_short(shortage) && (!shortage->has_culprit || is_culprit(shortage, at));
    }
}

/* The operations are sorted by kind, communicator, peer and tag. */
void shortage_mark(const struct waits *waits, struct operation *operations, uint32_t count) {
    for (uint32_t first = 0, end; first < count; first = end) {
        end = first + 1;
        if (!is_exact_receive(&operations[first]))
            continue;

        while (end < count && is_exact_receive(&operations[end]) &&
               operations[end].communicator == operations[first].communicator &&
               operations[end].peer == operations[first].peer)
            end++;
        if (end - first > 1)
            mark_for_peer(waits, &operations[first], &operations[end]);
    }
}
