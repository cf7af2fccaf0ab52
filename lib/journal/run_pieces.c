#include "journal/run_pieces.h"

#include <stdlib.h>

/* A killed rank may have lived this long after its last heartbeat. */
enum { UNSEEN_NS = 400000000 };

static int compare_sources(const void *left, const void *right) {
    const struct source *a = left, *b = right;
    if ((a->kind == SOURCE_STARTED) != (b->kind == SOURCE_STARTED))
        return a->kind == SOURCE_STARTED ? 1 : -1;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->kind != b->kind ? COMPARE(b->kind, a->kind) : COMPARE(b->ended_ns, a->ended_ns);
}

/* A marker tells little, so a run is known by one only if nothing else is left. */
static struct source find_newest(const struct sources *found) {
    const struct source *all = found->all.items, *newest = all;
    for (uint32_t i = 1; i < found->all.count; i++) {
        if (all[i].started_ns > newest->started_ns &&
            (all[i].kind != SOURCE_STARTED || newest->kind == SOURCE_STARTED))
            newest = &all[i];
    }

    return *newest;
}

/* Two journals of one rank are two runs: runs without an id may overlap in time, and one job may
 * have two configs with the same output. */
static bool is_other_run_of_rank(const struct source *source, const struct source *taken) {
    return taken && source->kind == SOURCE_JOURNAL && taken->kind == SOURCE_JOURNAL &&
           source->rank == taken->rank &&
           (source->started_ns != taken->started_ns || source->channel != taken->channel);
}

static void find_lifetime(struct run_pieces *run) {
    bool end_is_known = !sources_have(&run->sources, SOURCE_JOURNAL), alive = false;
    run->started_ns = UINT64_MAX;

    for (uint32_t i = 0; i < run->sources.all.count; i++) {
        const struct source *source = &run->sources.all.items[i];
        if (source->started_ns < run->started_ns)
            run->started_ns = source->started_ns;
        if (source->ended_ns > run->last_alive_ns)
            run->last_alive_ns = source->ended_ns;
        end_is_known |= source->end_is_known;
        alive |= source->alive;
    }

    if (alive)
        run->last_alive_ns = UINT64_MAX;
    else if (!end_is_known)
        run->last_alive_ns += UNSEEN_NS;
}

static void take_newest(struct run_pieces *run, struct sources *found) {
    struct source newest = find_newest(found);
    uint32_t left = 0;
    run->size = newest.size;

    for (uint32_t i = 0; i < found->all.count; i++) {
        struct source source = found->all.items[i];
        uint32_t taken = run->sources.all.count;
        bool belongs =
            source.size == newest.size && source_in_run_of(&source, &newest) &&
            !is_other_run_of_rank(&source, taken ? &run->sources.all.items[taken - 1] : NULL);
        if (belongs || (source.path == newest.path && !taken))
            sources_add(&run->sources, &source);
        else
            found->all.items[left++] = source;
    }

    found->all.count = left;
    find_lifetime(run);
}

static int compare_last_alive_first(const void *left, const void *right) {
    const struct run_pieces *a = left, *b = right;
    const struct source *of_a = a->sources.all.items, *of_b = b->sources.all.items;

    /* Of two configs of one job, the later has the name. */
    if (of_a && of_b && of_a->run_id && of_a->run_id == of_b->run_id && of_a->turn != of_b->turn)
        return COMPARE(of_b->turn, of_a->turn);

    if (a->last_alive_ns != b->last_alive_ns)
        return COMPARE(b->last_alive_ns, a->last_alive_ns);
    return COMPARE(b->started_ns, a->started_ns);
}

struct run_list run_list_make(struct sources *found) {
    struct run_list list = {0};
    ARRAY_SORT(found->all, compare_sources);

    for (struct run_pieces *run; found->all.count && (run = ARRAY_ADD(list.all));)
        take_newest(run, found);

    ARRAY_SORT(list.all, compare_last_alive_first);
    return list;
}

void run_list_free(struct run_list *list) {
    for (uint32_t i = 0; i < list->all.count; i++)
        sources_free(&list->all.items[i].sources);
    free(list->all.items);
}
