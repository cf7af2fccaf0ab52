#include "modes/hangs/difference.h"

bool calls_agree(const struct history_call *one, const struct history_call *other) {
    bool size_is_open = one->bytes == WATCH_SIZE_TO_COME || other->bytes == WATCH_SIZE_TO_COME;
    return one->what == other->what && (size_is_open || one->bytes == other->bytes);
}

/* Of the calls that are like one, how many more a history has than the other, and by how much their
 * numbers add up to more. */
struct surplus {
    int64_t count;
    uint64_t number_sum;
};

static struct surplus surplus_of(const struct history_call *call, const struct history *own,
                                 const struct history *other) {
    struct surplus surplus = {0};
    const struct history *both[] = {own, other};

    for (int side = 0; side < 2; side++) {
        uint64_t sign = side ? UINT64_MAX : 1;
        for (uint32_t i = 0; i < both[side]->tallies.count; i++) {
            const struct history_tally *tally = &both[side]->tallies.items[i];
            if (!calls_agree(&tally->call, call))
                continue;

            surplus.count = (int64_t)((uint64_t)surplus.count + sign * tally->count);
            surplus.number_sum += sign * tally->number_sum;
        }
    }

    return surplus;
}

/* The calls that were made at the same site of the other history. */
static uint64_t count_of_twins(const struct history_call *call, const struct history *history) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < history->tallies.count; i++) {
        const struct history_tally *at = &history->tallies.items[i];
        if (at->call.site == call->site && calls_agree(&at->call, call))
            count += at->count;
    }

    return count;
}

/* Tallies that are likelier to hold the odd call rank higher; 0 for one that cannot. */
static int suspicion(const struct history_tally *tally, const struct history *own,
                     const struct history *other) {
    struct surplus surplus = surplus_of(&tally->call, own, other);
    if (surplus.count <= 0)
        return 0;

    uint64_t more = count_of_twins(&tally->call, own) - count_of_twins(&tally->call, other);
    bool holds_number = surplus.count == 1 && tally->first_number <= surplus.number_sum &&
                        surplus.number_sum <= tally->last_number;
    return 1 + 2 * (more == (uint64_t)surplus.count) + holds_number;
}

/* The first call that `own` made more often than `other` did, or NULL. A rank that is only behind
 * lacks calls too, so those that it has yet to reach do not count. */
static const struct history_tally *find_surplus(const struct history *own,
                                                const struct history *other) {
    bool is_ahead = own->count > other->count && other->end == HISTORY_OPEN;
    const struct history_tally *best = NULL;
    int best_suspicion = 0;

    for (uint32_t i = 0; i < own->tallies.count; i++) {
        const struct history_tally *tally = &own->tallies.items[i];
        if (is_ahead && (tally->last_number >= other->count ||
                         count_of_twins(&tally->call, own) <= count_of_twins(&tally->call, other)))
            continue;

        int found = suspicion(tally, own, other);
        if (found > best_suspicion ||
            (found && found == best_suspicion && tally->first_number < best->first_number)) {
            best = tally;
            best_suspicion = found;
        }
    }

    return best;
}

/* Where both made the same calls in another order: the first that `own` made earlier. */
static const struct history_tally *find_earlier(const struct history *own,
                                                const struct history *other) {
    const struct history_tally *best = NULL;
    for (uint32_t i = 0; i < own->tallies.count; i++) {
        const struct history_tally *tally = &own->tallies.items[i];
        bool is_earlier = (int64_t)surplus_of(&tally->call, own, other).number_sum < 0;
        if (is_earlier && (!best || tally->first_number < best->first_number))
            best = tally;
    }

    return best;
}

void difference_place_old(struct difference *difference) {
    const struct history *shorter = difference->histories[0], *longer = difference->histories[1];
    bool are_level = shorter->count == longer->count || shorter->end != HISTORY_OPEN;
    if (difference->is_recent || difference->is_skip || !shorter->has_tallies ||
        !longer->has_tallies)
        return;

    const struct history_tally *odd[] = {find_surplus(shorter, longer),
                                         find_surplus(longer, shorter)};
    if (!odd[0] && !odd[1] && are_level) {
        odd[0] = find_earlier(shorter, longer);
        odd[1] = find_earlier(longer, shorter);
    }

    for (int side = 0; side < 2; side++)
        difference->calls[side] = odd[side] ? &odd[side]->call : NULL;

    /* If one call took the place of another, both surpluses give its number. */
    if (odd[0] && odd[1]) {
        struct surplus one = surplus_of(&odd[0]->call, shorter, longer);
        struct surplus other = surplus_of(&odd[1]->call, longer, shorter);
        if (one.count == 1 && other.count == 1 && one.number_sum == other.number_sum)
            difference->number = one.number_sum;
    }
}

bool difference_find_skip(struct difference *difference, const struct history *skipper,
                          const struct history *maker) {
    const struct history_call *last = history_call_at(maker, maker->count - 1);
    if (!last || !skipper->has_tallies || !maker->has_tallies ||
        count_of_twins(last, skipper) != count_of_twins(last, maker))
        return false;

    const struct history_tally *skipped = NULL;
    for (uint32_t i = 0; i < maker->tallies.count; i++) {
        const struct history_tally *tally = &maker->tallies.items[i];
        if (!calls_agree(&tally->call, last) ||
            count_of_twins(&tally->call, maker) <= count_of_twins(&tally->call, skipper))
            continue;

        /* Ranks may also make one call from different lines. */
        if (skipped && skipped->call.site != tally->call.site)
            return false;
        skipped = tally;
    }

    if (!skipped || surplus_of(last, maker, skipper).count != 1)
        return false;

    bool is_single = count_of_twins(&skipped->call, maker) == 1;
    *difference =
        (struct difference){.histories = {skipper, maker},
                            .calls = {NULL, &skipped->call},
                            .number = is_single ? skipped->first_number : DIFFERENCE_UNNUMBERED,
                            .before = skipped->last_number + 1,
                            .is_skip = true};
    return true;
}

static bool set_recent(struct difference *difference, uint64_t number) {
    for (int side = 0; side < 2; side++)
        difference->calls[side] = history_call_at(difference->histories[side], number);

    difference->number = number;
    difference->before = number + 1;
    difference->is_recent = true;
    return true;
}

bool difference_find(struct difference *difference, const struct history *shorter,
                     const struct history *longer) {
    uint64_t first = history_first_known(shorter), end = shorter->count;
    if (first < history_first_known(longer))
        first = history_first_known(longer);

    bool ends_early = shorter->end != HISTORY_OPEN && shorter->count < longer->count;
    *difference = (struct difference){
        .histories = {shorter, longer}, .number = DIFFERENCE_UNNUMBERED, .before = end + 1};
    if (first > end)
        return ends_early;

    /* A call whose size is still to come has a hash that will change. */
    const struct history_call *last = history_call_at(shorter, end - 1);
    if (first == end && last && last->bytes == WATCH_SIZE_TO_COME)
        return ends_early;

    if (history_hash_before(shorter, first) != history_hash_before(longer, first)) {
        difference->before = first;
        return true;
    }

    for (uint64_t number = first; number < end; number++) {
        if (!calls_agree(history_call_at(shorter, number), history_call_at(longer, number)))
            return set_recent(difference, number);
    }

    return ends_early && set_recent(difference, end);
}
