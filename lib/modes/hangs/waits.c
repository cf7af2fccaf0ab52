#include "modes/hangs/waits.h"

#include <stdlib.h>

uint32_t waits_rank_at(const struct waits *waits, uint32_t communicator, uint32_t place) {
    return map_find(&waits->member_index, (uint64_t)communicator << 32 | place);
}

const struct backlog *waits_backlog(const struct waits *waits, uint32_t communicator, uint32_t from,
                                    uint32_t to, uint32_t tag_class) {
    uint64_t key = waits_envelope_key(communicator, from, to, (int32_t)tag_class);
    uint32_t found = map_find(&waits->backlog_index, key);
    return found == MAP_NONE ? NULL : &waits->backlogs.items[found];
}

bool waits_has_receive_for(const struct waits *waits, const struct operation *send) {
    const uint32_t sources[] = {send->own_place, PLACE_ANY(PLACE_SIDE(send->own_place))};
    const int32_t tags[] = {send->tag, WAITS_ANY_TAG};

    for (int i = 0; i < 4; i++) {
        uint64_t key =
            waits_envelope_key(send->communicator, sources[i / 2], send->peer, tags[i % 2]);
        if (map_find(&waits->posted, key) != MAP_NONE)
            return true;
    }
    return false;
}

bool backlog_has_one_tag(const struct backlog *backlog, int32_t *tag) {
    if (backlog->pending <= 0)
        return false;

    uint64_t count = (uint64_t)backlog->pending;
    const int32_t guesses[] = {backlog->last_tag, (int32_t)((uint32_t)backlog->tag_sum / count)};
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        *tag = guesses[i];
        if (count * watch_tag_term(*tag) == backlog->tag_sum)
            return true;
    }

    return false;
}

bool backlog_has_two_tags(const struct backlog *backlog, int32_t *earlier_tag) {
    uint64_t rest = backlog->tag_sum - watch_tag_term(backlog->last_tag);
    *earlier_tag = (int32_t)rest;
    return backlog->pending == 2 && rest == watch_tag_term(*earlier_tag);
}

static void link_backlog(struct waits *waits, uint32_t number) {
    struct backlog *backlog = &waits->backlogs.items[number];
    uint32_t receiver = waits_rank_at(waits, backlog->communicator, backlog->to);
    uint32_t sender = waits_rank_at(waits, backlog->communicator, backlog->from);

    if (receiver != WAITS_NONE) {
        backlog->next = waits->ranks.items[receiver].first_backlog;
        waits->ranks.items[receiver].first_backlog = number;
    }
    if (sender != WAITS_NONE) {
        backlog->next_sent = waits->ranks.items[sender].first_sent;
        waits->ranks.items[sender].first_sent = number;
    }
}

static struct operation send_of(const struct backlog *backlog) {
    struct operation send = {.kind = WATCH_SEND,
                             .communicator = backlog->communicator,
                             .own_place = backlog->from,
                             .peer = backlog->to,
                             .site = backlog->last_site,
                             .copies = (uint32_t)backlog->pending};
    if (!backlog_has_one_tag(backlog, &send.tag))
        send.kind = WATCH_UNKNOWN;
    return send;
}

/* Any of the rank's messages that have not been received may be the one that is in the buffer. */
static void list_buffered_sends(struct waits *waits, struct seen_thread *thread) {
    const struct seen_rank *rank = &waits->ranks.items[thread->rank];
    thread->first_operation = waits->operations.count;
    thread->needs_all_operations = false;

    for (uint32_t at = rank->first_sent; at != WAITS_NONE && !rank->has_unlisted_sends;
         at = waits->backlogs.items[at].next_sent) {
        struct operation *send = ARRAY_ADD(waits->operations);
        waits->failed |= !send;
        if (send)
            *send = send_of(&waits->backlogs.items[at]);
    }

    thread->operation_count = waits->operations.count - thread->first_operation;
}

void waits_finish(struct waits *waits) {
    for (uint32_t i = waits->backlogs.count; i-- > 0;) {
        if (waits->backlogs.items[i].pending)
            link_backlog(waits, i);
    }

    for (uint32_t i = 0; i < waits->threads.count; i++) {
        struct seen_thread *thread = &waits->threads.items[i];
        if (thread->operation_count &&
            waits->operations.items[thread->first_operation].kind == WATCH_BUFFER)
            list_buffered_sends(waits, thread);
    }

    waits->failed |= waits->sites.failed;
}

void waits_free(struct waits *waits) {
    free(waits->ranks.items);
    free(waits->threads.items);
    free(waits->operations.items);
    free(waits->communicators.items);
    free(waits->members.items);
    free(waits->backlogs.items);
    free(waits->locks.items);

    map_free(&waits->communicator_index);
    map_free(&waits->member_index);
    map_free(&waits->backlog_index);
    map_free(&waits->posted);

    call_sites_free(&waits->sites);
    stack_store_free(&waits->stacks);
    histories_free(&waits->histories);
}
