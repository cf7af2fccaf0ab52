#include "modes/hangs/mismatch.h"

#include "modes/hangs/crash_words.h"
#include "modes/hangs/difference.h"
#include "modes/hangs/history_fact.h"
#include "modes/hangs/rank_groups.h"
#include "table/units.h"

#include <stdlib.h>

enum { SHOWN_GROUPS = 5 };

static int compare_histories(const void *left, const void *right) {
    const struct history *a = *(const struct history *const *)left;
    const struct history *b = *(const struct history *const *)right;
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    return a->count != b->count ? COMPARE(a->count, b->count) : COMPARE(a, b);
}

/* One communicator's earliest difference is the cause of its others. */
static void keep_earliest(struct difference *best, const struct histories *histories,
                          const struct history *shorter, const struct history *longer) {
    struct difference found;
    if (shorter == longer)
        return;

    bool differ = difference_find(&found, shorter, longer);
    bool hangs = longer->count == shorter->count + 1 &&
                 map_find(&histories->deadlocked, longer->id) != MAP_NONE;
    if (differ ? found.number + 1 == longer->count : hangs)
        differ |=
            difference_find_skip(&found, shorter, longer) ||
            (shorter->count == longer->count && difference_find_skip(&found, longer, shorter));

    if (differ && (!best->histories[0] || found.before < best->before))
        *best = found;
}

/* A script that raises an exception still calls MPI_Finalize, and skips all that it had yet to do.
 * `crash` may be NULL. */
static bool follows_from_exception(const struct difference *difference,
                                   const struct histories *histories, const struct verdict *crash) {
    const struct history *shorter = difference->histories[0];
    if (!crash || strcmp(text_string(&crash->advice), ADVICE_FOR_EXCEPTION) != 0 || !shorter ||
        shorter->end != HISTORY_FINALIZED || difference->number != shorter->count)
        return false;

    for (uint32_t i = 0; i < histories->holders.count; i++) {
        const struct history_holder *holder = &histories->holders.items[i];
        if (&histories->all.items[holder->history] == shorter &&
            rank_set_has(&crash->ranks, holder->rank))
            return true;
    }

    return false;
}

/* Each history is compared with the next, whose latest calls are nearest to its own, and with the
 * one that has gone furthest. The first communicator that differs is taken, so the world's first.
 */
static bool find_difference(struct difference *best, struct histories *histories,
                            const struct verdict *crash) {
    uint32_t count = histories->all.count;
    const struct history **sorted = calloc(count + 1, sizeof(const struct history *));
    *best = (struct difference){0};
    histories->failed |= !sorted;
    if (!sorted)
        return false;

    for (uint32_t i = 0; i < count; i++)
        sorted[i] = &histories->all.items[i];
    array_sort(sorted, count, sizeof(const struct history *), compare_histories);

    for (uint32_t first = 0, end = 0; first < count && !best->histories[0]; first = end) {
        while (end < count && sorted[end]->id == sorted[first]->id)
            end++;

        for (uint32_t i = first; i + 1 < end; i++) {
            keep_earliest(best, histories, sorted[i], sorted[i + 1]);
            keep_earliest(best, histories, sorted[i], sorted[end - 1]);
        }

        if (follows_from_exception(best, histories, crash))
            *best = (struct difference){0};
    }

    free(sorted);
    return best->histories[0] != NULL;
}

static const char *operation_name(uint32_t number) {
#define NAME(name) "MPI_" #name,
    static const char *const names[] = {WATCH_OPERATIONS(NAME)};
    return number <= COUNT_OF(names) ? names[number - 1] : "an operation of the program's";
}

static void add_call(struct text *text, const struct history_call *call, struct call_sites *sites) {
    const char *separator = " with ";
    text_add_printable(text, call_sites_name(sites, call->site)->call);

    if (WATCH_WHAT_ROOT(call->what) != -1) {
        text_printf(text, "%sroot %d", separator, WATCH_WHAT_ROOT(call->what));
        separator = ", ";
    }
    if (WATCH_WHAT_OPERATION(call->what)) {
        text_printf(text, "%s%s", separator, operation_name(WATCH_WHAT_OPERATION(call->what)));
        separator = ", ";
    }
    if (call->bytes < WATCH_SIZE_TO_COME) {
        text_add(text, separator);
        units_add_counted(text, call->bytes, "byte");
    }

    call_sites_add_place(text, sites, call->site);
}

/* What a history's ranks did where the difference is. */
struct conduct {
    const struct history_call *call; /* NULL if they made none. */
    bool is_known;
};

static struct conduct conduct_of(const struct history *history,
                                 const struct difference *difference) {
    if (history->id != difference->histories[0]->id)
        return (struct conduct){0};

    if (difference->is_recent) {
        const struct history_call *call = history_call_at(history, difference->number);
        bool ends_there = history->count == difference->number && history->end != HISTORY_OPEN;
        return (struct conduct){call, call || ends_there};
    }

    for (int side = 0; side < 2; side++) {
        if (history == difference->histories[side])
            return (struct conduct){difference->calls[side], true};
    }
    return (struct conduct){0};
}

static void add_conduct(struct text *text, const struct history *history,
                        const struct difference *difference, struct call_sites *sites) {
    const struct history_call *call = conduct_of(history, difference).call;
    if (call) {
        add_call(text, call, sites);
    } else if (difference->is_skip) {
        text_add(text, "no such call");
    } else if (!difference->is_recent) {
        units_add_counted(text, history->count, "collective call");
        text_add(text, history->end == HISTORY_OPEN ? " so far" : " in all");
    } else if (history->end == HISTORY_FREED) {
        text_add(text, "no such call before freeing it");
    } else {
        text_add(text, "no such call before ");
        call_sites_add_text(text, sites, history->finalize_site);
    }
}

static void group_ranks(struct rank_groups *groups, const struct histories *histories,
                        const struct difference *difference, struct call_sites *sites) {
    uint32_t *group_of = calloc(histories->all.count, sizeof *group_of);
    struct text line = {0};
    groups->failed |= !group_of;

    for (uint32_t i = 0; group_of && i < histories->all.count; i++) {
        const struct history *history = &histories->all.items[i];
        group_of[i] = MAP_NONE;
        if (!conduct_of(history, difference).is_known)
            continue;

        text_truncate(&line, 0);
        add_conduct(&line, history, difference, sites);
        group_of[i] = rank_groups_find(groups, text_string(&line), i);
    }

    for (uint32_t i = 0; group_of && i < histories->holders.count; i++) {
        const struct history_holder *holder = &histories->holders.items[i];
        rank_groups_add(groups, group_of[holder->history], holder->rank, 0);
    }

    rank_groups_finish(groups);
    text_free(&line);
    free(group_of);
}

/* Whether `own` went straight on to what `other` did after the differing call. */
static bool skips_call_of(const struct history *own, const struct history *other, uint64_t number) {
    const struct history_call *instead = history_call_at(own, number);
    const struct history_call *skipped = history_call_at(other, number);
    const struct history_call *next = history_call_at(other, number + 1);
    return instead && skipped && next && instead->site == next->site &&
           instead->site != skipped->site && calls_agree(instead, next);
}

/* The side that lacks a call which the other made, or -1. */
static int skipping_side(const struct difference *difference) {
    if (difference->is_skip)
        return 0;

    for (int side = 0; side < 2; side++) {
        if (!difference->calls[side] && difference->calls[!side] &&
            (difference->is_recent ||
             difference->histories[side]->count < difference->histories[!side]->count))
            return side;
        if (difference->is_recent &&
            skips_call_of(difference->histories[side], difference->histories[!side],
                          difference->number))
            return side;
    }

    return -1;
}

static void explain(struct verdict *verdict, const struct difference *difference) {
    const struct history_call *one = difference->calls[0], *other = difference->calls[1];
    const char *fault = "they did not make the same calls in the same order";
    const char *advice =
        "Make all ranks of the communicator call its collectives in the same order; "
        "look for one in a branch or a loop that only some of them take";

    if (skipping_side(difference) >= 0) {
        fault = "some made a call that others skipped";
    } else if (!one || !other) {
        /* Nothing more is known. */
    } else if (WATCH_WHAT_FUNCTION(one->what) != WATCH_WHAT_FUNCTION(other->what)) {
        fault = "they entered different functions";
    } else if (WATCH_WHAT_ROOT(one->what) != WATCH_WHAT_ROOT(other->what)) {
        fault = "they passed different roots";
        advice = "Pass the same root on all ranks of the communicator";
    } else if (one->what != other->what) {
        fault = "they passed different operations";
        advice = "Pass the same operation on all ranks of the communicator";
    } else {
        fault = "they passed different sizes";
        advice =
            "Pass counts and datatypes that come to the same size on all ranks; if a rank cannot "
            "know the size, send that first";
    }

    text_printf(&verdict->evidence, ": %s.", fault);
    text_add(&verdict->advice, advice);
}

static void add_where(struct text *text, const struct difference *difference,
                      struct call_sites *sites) {
    text_add(text, "The ranks disagree ");
    if (difference->number != DIFFERENCE_UNNUMBERED) {
        text_add(text, "at collective call ");
        units_add_count(text, difference->number + 1);
    } else {
        text_add(text, "within the first ");
        units_add_counted(text, difference->before, "collective call");
    }

    text_add(text, " on ");
    communicator_label_add(text, &difference->histories[0]->label, sites);
}

/* The smallest group is the odd one. Of two alike, it is the one that skipped, or else both. */
static void blame(struct verdict *verdict, const struct rank_groups *groups,
                  const struct histories *histories, const struct difference *difference,
                  struct call_sites *sites) {
    const struct rank_group *odd = groups->all.items;
    int skipper = skipping_side(difference);
    bool is_tie = groups->all.count > 1 && odd[1].ranks.count == odd[0].ranks.count;

    if (is_tie && skipper >= 0 &&
        &histories->all.items[odd[1].example] == difference->histories[skipper])
        odd++;

    if (is_tie && skipper < 0)
        rank_groups_join(groups, 2, &verdict->ranks);
    else
        rank_set_add_all(&verdict->ranks, &odd->ranks);

    const struct history_call *call =
        skipper >= 0 ? difference->calls[!skipper]
                     : conduct_of(&histories->all.items[odd->example], difference).call;
    if (call)
        call_sites_set_code(verdict, sites, call->site);
}

bool mismatch_find(struct verdict *verdict, struct profile *profile, struct histories *histories,
                   struct call_sites *sites) {
    struct difference difference;
    history_facts_take(histories, sites, profile);

    struct verdicts earlier = verdicts_read(profile);
    bool has_crash = earlier.all.count && earlier.all.items[0].kind == VERDICT_CRASH;
    bool differ = !histories->failed &&
                  find_difference(&difference, histories, has_crash ? earlier.all.items : NULL);
    verdicts_free(&earlier);
    if (!differ)
        return false;

    struct rank_groups groups = {0};
    difference_place_old(&difference);
    group_ranks(&groups, histories, &difference, sites);
    if (groups.failed || !groups.all.count) {
        rank_groups_free(&groups);
        return false;
    }

    add_where(&verdict->evidence, &difference, sites);
    explain(verdict, &difference);
    blame(verdict, &groups, histories, &difference, sites);
    if (profile->complete)
        text_add(&verdict->evidence, " The run finished, but its results may be wrong, and it may "
                                     "hang at another size or under another MPI.");

    for (uint32_t i = 0; i < groups.all.count && i < SHOWN_GROUPS; i++) {
        rank_group_add_line(&verdict->details, &groups.all.items[i]);
        text_add_char(&verdict->details, '\n');
    }
    rank_groups_add_rest(&verdict->details, &groups, SHOWN_GROUPS);

    rank_groups_free(&groups);
    return true;
}

void mismatch_judge(struct profile *profile, struct histories *histories,
                    struct call_sites *sites) {
    struct verdict verdict = {.kind = VERDICT_MISMATCH};
    if (mismatch_find(&verdict, profile, histories, sites))
        verdict_add(profile, &verdict);
}

void mismatch_judge_finished(struct profile *profile) {
    struct histories histories = {0};
    struct call_sites sites = {0};
    mismatch_judge(profile, &histories, &sites);

    histories_free(&histories);
    call_sites_free(&sites);
}
