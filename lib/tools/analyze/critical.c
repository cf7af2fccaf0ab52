#include "tools/analyze/critical.h"

#include "tools/analyze/tally.h"

#include <stdlib.h>

/* How many of a thread's calls and steps are left to go back through. */
struct remainder {
    uint32_t calls, steps;
};

struct walk {
    const struct trace *trace;
    const struct wait *waits;
    struct remainder *left;
    struct tally times;  /* By path and rank. */
    uint64_t *polled_ns; /* By path. */
};

static void add_time(struct walk *walk, struct trace_step step, uint32_t rank, uint64_t ns) {
    uint64_t work_ns = trace_step_work_ns(step, ns);
    tally_add(&walk->times, step.path, rank, ns - work_ns);
    if (!work_ns)
        return;

    uint32_t caller = trace_caller(walk->trace, step.path);
    tally_add(&walk->times, caller, rank, work_ns);
    walk->polled_ns[caller] += work_ns;
}

static void add_segment(struct walk *walk, uint32_t index, uint64_t from_ns, uint64_t to_ns) {
    const struct trace_thread *thread = &walk->trace->threads.items[index];
    for (uint32_t *left = &walk->left[index].steps; to_ns > from_ns; --*left) {
        struct trace_step step = *left ? walk->trace->steps.items[thread->steps.first + *left - 1]
                                       : (struct trace_step){.path = PROFILE_ROOT};
        if (step.ns < to_ns)
            add_time(walk, step, thread->rank, to_ns - (MAX(step.ns, from_ns)));
        if (step.ns <= from_ns)
            return;
        to_ns = MIN(step.ns, to_ns);
    }
}

/* The thread's last wait that was over by `ns`, or TRACE_NONE. */
static uint32_t take_wait(struct walk *walk, uint32_t thread, uint64_t ns) {
    for (uint32_t *left = &walk->left[thread].calls; *left;) {
        uint32_t call = walk->trace->threads.items[thread].calls.first + --*left;
        if (walk->waits[call].ns &&
            walk->trace->calls.items[call].begin_ns + walk->waits[call].ns <= ns)
            return call;
    }

    return TRACE_NONE;
}

static void walk_back(struct walk *walk) {
    const struct trace *trace = walk->trace;
    const struct trace_rank *rank = trace->ranks.items;
    while (rank->end_ns != trace->end_ns)
        rank++;

    uint32_t index = rank->threads.first;
    for (uint64_t ns = rank->end_ns;;) {
        const struct trace_thread *thread = &trace->threads.items[index];
        rank = &trace->ranks.items[thread->rank];

        uint32_t call = take_wait(walk, index, ns);
        if (call == TRACE_NONE && index == rank->threads.first) {
            add_segment(walk, index, rank->begin_ns, ns);
            return;
        }

        uint64_t from_ns = ns;
        if (call != TRACE_NONE)
            from_ns = trace->calls.items[call].begin_ns + walk->waits[call].ns;
        else if (thread->steps.count) /* Before a worker's first event, the main thread worked. */
            from_ns = trace_within_run(rank, trace->steps.items[thread->steps.first].ns);

        add_segment(walk, index, from_ns, ns);
        ns = MIN(from_ns, ns);
        index = call == TRACE_NONE ? rank->threads.first
                                   : trace->calls.items[walk->waits[call].cause].thread;
    }
}

/* Adds each path's time on all main threads, without waiting. */
static void add_usual_times(const struct walk *walk, struct critical_region *regions) {
    const struct trace *trace = walk->trace;
    for (uint32_t i = 0; i < trace->ranks.count; i++) {
        const struct trace_rank *rank = &trace->ranks.items[i];
        const struct trace_thread *thread = &trace->threads.items[rank->threads.first];
        struct trace_step last = {.ns = rank->begin_ns, .path = PROFILE_ROOT};

        TRACE_EACH (step, thread->steps) {
            uint64_t ns = trace_within_run(rank, trace->steps.items[step].ns);
            uint64_t work_ns = trace_step_work_ns(last, ns - last.ns);
            regions[last.path].mean_ns += ns - last.ns - work_ns;
            if (work_ns)
                regions[trace_caller(trace, last.path)].mean_ns += work_ns;
            last = trace->steps.items[step];
            last.ns = ns;
        }

        regions[last.path].mean_ns += rank->end_ns - last.ns;
        TRACE_EACH (call, thread->calls) {
            uint64_t *ns = &regions[trace->calls.items[call].path].mean_ns;
            *ns -= walk->waits[call].ns < *ns ? walk->waits[call].ns : *ns;
        }
    }
}

static int compare_regions(const void *left_item, const void *right_item) {
    const struct critical_region *left = left_item, *right = right_item;
    return left->ns != right->ns ? COMPARE(right->ns, left->ns) : COMPARE(left->path, right->path);
}

static bool take_times(struct analysis *analysis, const struct walk *walk) {
    uint32_t path_count = walk->trace->paths->nodes.count, rank_count = walk->trace->ranks.count;
    struct tally_entry *longest = tally_longest(&walk->times, path_count);
    struct critical_region *regions = analysis->critical_regions.items =
        calloc(path_count, sizeof *regions);
    struct culprit *ranks = analysis->critical_ranks.items = calloc(rank_count, sizeof *ranks);
    bool done = longest && regions && ranks;

    for (uint32_t i = 0; done && i < walk->times.entries.count; i++) {
        const struct tally_entry *entry = &walk->times.entries.items[i];
        regions[entry->major].ns += entry->ns;
        ranks[entry->minor].ns += entry->ns;
        analysis->critical_ns += entry->ns;
    }

    if (done)
        add_usual_times(walk, regions);

    for (uint32_t i = 0; done && i < path_count; i++) {
        if (regions[i].ns)
            regions[analysis->critical_regions.count++] =
                (struct critical_region){i, regions[i].ns, regions[i].mean_ns / rank_count,
                                         longest[i].minor, walk->polled_ns[i]};
    }

    for (uint32_t i = 0; done && i < rank_count; i++) {
        if (ranks[i].ns)
            ranks[analysis->critical_ranks.count++] =
                (struct culprit){i, PROFILE_ROOT, ranks[i].ns};
    }

    ARRAY_SORT(analysis->critical_regions, compare_regions);
    ARRAY_SORT(analysis->critical_ranks, analysis_compare_culprits);
    free(longest);
    return done;
}

bool critical_path_follow(struct analysis *analysis, const struct wait *waits) {
    const struct trace *trace = analysis->trace;
    struct walk walk = {.trace = trace,
                        .waits = waits,
                        .left = calloc(trace->threads.count, sizeof *walk.left),
                        .polled_ns = calloc(trace->paths->nodes.count, sizeof *walk.polled_ns)};
    bool done = walk.left && walk.polled_ns;

    for (uint32_t i = 0; done && i < trace->threads.count; i++)
        walk.left[i] = (struct remainder){trace->threads.items[i].calls.count,
                                          trace->threads.items[i].steps.count};

    if (done)
        walk_back(&walk);
    done = done && take_times(analysis, &walk);

    tally_free(&walk.times);
    free(walk.left);
    free(walk.polled_ns);
    return done;
}
