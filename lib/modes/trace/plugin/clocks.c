#include "modes/trace/plugin/clocks.h"

#include "base/file.h"
#include "base/hash.h"

#include <stdlib.h>
#include <unistd.h>

__extension__ typedef __int128 int128;

enum {
    MILLION = 1000000,
    CALIBRATION_NS = 20000,
    LEAST_ROUNDS = 16,
    MOST_ROUNDS = 400,
    GOOD_BOUND_NS = 2000,
    COMPARING_LIMIT_NS = 100 * MILLION,
    WORST_DRIFT_PPM = 500, /* The most that the kernel lets NTP steer a clock by. */
    ABSURD_DRIFT_PPM = 10000,
};

uint64_t clocks_ns(const struct clocks *clocks, uint64_t monotonic_ns) {
    int128 since_opening = (int64_t)(monotonic_ns - clocks->opened.ns);
    return monotonic_ns + (uint64_t)(since_opening * clocks->drift_ppm / MILLION);
}

struct clock_mark clocks_mark(const struct clocks *clocks) {
    struct clock_mark mark = clock_mark();
    return (struct clock_mark){mark.ticks, clocks_ns(clocks, mark.ns)};
}

static uint64_t now_ns(const struct clocks *clocks) {
    return clocks_ns(clocks, clock_monotonic_ns());
}

/* Ranks with the same result read the same clock. CLOCK_MONOTONIC is common to one boot of one
 * kernel, unless a time namespace shifts it. */
static uint64_t identify_source(const struct clocks *clocks) {
    struct text name = {0};
    struct error error;
    char host[256] = "";

    gethostname(host, sizeof host - 1); /* Clones of a running virtual machine share a boot id. */
    if (!file_read("/proc/sys/kernel/random/boot_id", 4096, &name, &error) || clocks->drift_ppm)
        text_printf(&name, "process %d", (int)getpid());
    if (!file_read("/proc/self/timens_offsets", 4096, &name, &error))
        text_add(&name, "unshifted");

    uint64_t source = hash_string(hash_string(0, host), text_string(&name));
    text_free(&name);
    return source;
}

static struct comparison compare_with_wall_clock(const struct clocks *clocks) {
    struct comparison best = {.bound_ns = BOUND_UNKNOWN};
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = now_ns(clocks);
        uint64_t date = clock_wall_ns();
        uint64_t width = now_ns(clocks) - before;
        if (width < best.bound_ns)
            best = (struct comparison){before, (int64_t)(date - before - width / 2), width};
    }

    return best;
}

void clocks_open(struct clocks *clocks) {
    const char *drift = getenv("RANKTAP_CLOCK_DRIFT");
    long drift_ppm = drift ? strtol(drift, NULL, 10) : 0;
    bool plausible = drift_ppm >= -ABSURD_DRIFT_PPM && drift_ppm <= ABSURD_DRIFT_PPM;

    clock_choose();
    *clocks = (struct clocks){.opened = clock_mark(), .drift_ppm = plausible ? drift_ppm : 0};
    clocks->own = (struct alignment){.source = identify_source(clocks), .by_date = true};
    clocks->own.at[AT_START] = compare_with_wall_clock(clocks);

    struct clock_mark later = clock_mark();
    while (later.ns - clocks->opened.ns < CALIBRATION_NS)
        later = clock_mark();
    clocks->rate = clock_rate(clocks->opened, later);
}

/* The parent read its clock between the question and the answer, so the offset is off by at most
 * half the round trip. The quickest trip is kept; a busy machine needs more rounds to get one. */
static struct comparison compare_with_parent(const struct clocks *clocks,
                                             const struct tracer_participants *participants,
                                             uint32_t parent) {
    struct comparison best = {now_ns(clocks), 0, BOUND_UNKNOWN};
    uint64_t first = 0, theirs;
    bool more = true;

    for (int round = 1; more; round++) {
        uint64_t asked = now_ns(clocks);
        bool answered = participants->send(parent, &more, sizeof more) &&
                        participants->receive(parent, &theirs, sizeof theirs);
        uint64_t now = now_ns(clocks), half = (now - asked) / 2;
        if (answered && half + 2 < best.bound_ns) /* 2 for rounding. */
            best = (struct comparison){asked + half, (int64_t)(theirs - asked - half), half + 2};

        /* The time limit starts only now: the parent may have been busy with another child. */
        if (!first)
            first = now;

        more = round < LEAST_ROUNDS || (best.bound_ns > GOOD_BOUND_NS && round < MOST_ROUNDS &&
                                        now - first < COMPARING_LIMIT_NS);
    }

    participants->send(parent, &more, sizeof more);
    return best;
}

static void answer_child(const struct clocks *clocks,
                         const struct tracer_participants *participants, uint32_t child) {
    for (bool more; participants->receive(child, &more, sizeof more) && more;) {
        uint64_t now = now_ns(clocks);
        participants->send(child, &now, sizeof now);
    }
}

/* Of the ranks that read one clock, the lowest is the leader, and measures for them all. The
 * leaders form a binomial tree, by their places in this list. */
struct leaders {
    uint32_t *ranks, count;
    uint32_t own; /* The place of this rank's leader. */
};

static uint32_t parent_of(uint32_t place) { return place & (place - 1); }

static bool find_leaders(struct leaders *leaders, const struct tracer_participants *participants,
                         uint64_t source, uint32_t size) {
    uint64_t *sources = calloc(size, sizeof *sources);
    struct map seen = {0};
    *leaders = (struct leaders){.ranks = calloc(size, sizeof *leaders->ranks)};

    bool ready = sources && leaders->ranks;
    bool found = participants->all(ready) && ready &&
                 participants->allgather(&source, sources, sizeof source);

    for (uint32_t rank = 0; found && rank < size; rank++) {
        if (map_find(&seen, sources[rank]) != MAP_NONE)
            continue;
        found = map_add(&seen, sources[rank], leaders->count);
        leaders->ranks[leaders->count++] = rank;
    }

    leaders->own = map_find(&seen, source);
    map_free(&seen);
    free(sources);
    return participants->all(found) && found;
}

/* Down the tree at the start and up it at the end, so that a child's two comparisons lie between
 * its parent's, and adding them up needs no extrapolation. */
static struct comparison compare_in_tree(const struct clocks *clocks,
                                         const struct tracer_participants *participants,
                                         const struct leaders *leaders, bool at_start) {
    struct comparison result = {now_ns(clocks), 0, 0};
    uint32_t own = leaders->own, levels = 0;
    while (1u << levels < leaders->count)
        levels++;

    for (uint32_t level = 0; level < levels; level++) {
        uint32_t step = 1u << (at_start ? levels - 1 - level : level);
        if (own % (2 * step) == step)
            result = compare_with_parent(clocks, participants, leaders->ranks[parent_of(own)]);
        else if (own % (2 * step) == 0 && own + step < leaders->count)
            answer_child(clocks, participants, leaders->ranks[own + step]);
    }

    return result;
}

void clocks_begin(struct clocks *clocks, const struct tracer_participants *participants,
                  uint32_t rank, uint32_t size) {
    struct leaders leaders = {0};
    clocks->met = participants && find_leaders(&leaders, participants, clocks->own.source, size);
    if (clocks->met && leaders.ranks[leaders.own] == rank)
        clocks->started = compare_in_tree(clocks, participants, &leaders, true);

    if (clocks->met) /* No rank records a message before its clock is known. */
        participants->all(true);

    free(leaders.ranks);
}

static int64_t offset_at(const struct comparison at[2], uint64_t ns) {
    int128 span = (int64_t)(at[AT_END].ns - at[AT_START].ns);
    if (span <= 0)
        return at[AT_START].offset_ns;

    int128 rise = at[AT_END].offset_ns - at[AT_START].offset_ns;
    return at[AT_START].offset_ns + (int64_t)(rise * (int64_t)(ns - at[AT_START].ns) / span);
}

uint64_t alignment_apply(const struct alignment *alignment, uint64_t ns) {
    return ns + (uint64_t)offset_at(alignment->at, ns);
}

static uint64_t add_bounds(uint64_t first, uint64_t second) {
    return first + second < first ? BOUND_UNKNOWN : first + second;
}

static uint64_t bound_of(const struct comparison at[2]) {
    return at[AT_START].bound_ns > at[AT_END].bound_ns ? at[AT_START].bound_ns
                                                       : at[AT_END].bound_ns;
}

/* Adds up the offsets and the bounds on the way to rank 0. */
static void follow_to_root(struct comparison at[2], const struct leaders *leaders,
                           struct comparison (*all)[2]) {
    for (uint32_t place = parent_of(leaders->own); place; place = parent_of(place)) {
        const struct comparison *next = all[leaders->ranks[place]];
        for (int i = AT_START; i <= AT_END; i++) {
            at[i].offset_ns += offset_at(next, at[i].ns + (uint64_t)at[i].offset_ns);
            at[i].bound_ns = add_bounds(at[i].bound_ns, bound_of(next));
        }
    }
}

/* In a short run, the errors of two comparisons can look like a huge drift, which would distort
 * every duration. If they can explain it, both ends get the more exact offset. */
static void remove_false_drift(struct comparison at[2]) {
    uint64_t rise = (uint64_t)llabs(at[AT_END].offset_ns - at[AT_START].offset_ns);
    if (at[AT_END].ns <= at[AT_START].ns)
        at[AT_END].ns = at[AT_START].ns + 1;

    if (rise > (at[AT_END].ns - at[AT_START].ns) / (MILLION / ABSURD_DRIFT_PPM) &&
        rise <= add_bounds(at[AT_START].bound_ns, at[AT_END].bound_ns)) {
        int worse = at[AT_END].bound_ns > at[AT_START].bound_ns;
        at[worse].offset_ns = at[!worse].offset_ns;
        at[worse].bound_ns = add_bounds(at[worse].bound_ns, rise);
    }

    at[AT_START].bound_ns = at[AT_END].bound_ns = bound_of(at);
}

/* Collective. Replaces the offsets to the wall clock by offsets to rank 0's clock. `all` has room
 * for each rank's two comparisons. */
static void align_with_participants(struct clocks *clocks,
                                    const struct tracer_participants *participants,
                                    const struct leaders *leaders, uint32_t rank,
                                    struct comparison (*all)[2]) {
    struct alignment *own = &clocks->own;
    struct comparison mine[2] = {{0}};
    bool compared_at_start = participants->all(clocks->met);

    own->leader = leaders->ranks[leaders->own];
    if (own->leader == rank)
        mine[AT_END] = compare_in_tree(clocks, participants, leaders, false);

    if (compared_at_start) {
        mine[AT_START] = clocks->started;
    } else {
        /* One comparison shows no drift, so the bound allows for the worst. */
        uint64_t since_opening = now_ns(clocks) - clocks->opened.ns;
        uint64_t drift_ns = leaders->own ? since_opening / (MILLION / WORST_DRIFT_PPM) : 0;
        mine[AT_START] = (struct comparison){clocks->opened.ns, mine[AT_END].offset_ns,
                                             add_bounds(mine[AT_END].bound_ns, drift_ns)};
    }

    own->by_date = !participants->allgather(mine, all, sizeof mine);
    if (own->by_date)
        return;

    own->at[AT_START] = all[own->leader][AT_START];
    own->at[AT_END] = all[own->leader][AT_END];
    follow_to_root(own->at, leaders, all);
}

void clocks_finish(struct clocks *clocks, const struct tracer_participants *participants,
                   uint32_t rank, uint32_t size) {
    struct alignment *own = &clocks->own;
    struct comparison(*all)[2] = participants ? calloc(size, sizeof *all) : NULL;
    struct leaders leaders = {0};

    own->at[AT_END] = compare_with_wall_clock(clocks);
    own->leader = rank;

    if (participants && participants->all(all) && all &&
        find_leaders(&leaders, participants, own->source, size))
        align_with_participants(clocks, participants, &leaders, rank, all);

    remove_false_drift(own->at);
    free(leaders.ranks);
    free(all);
}

void alignment_by_date(struct alignment *alignment, const struct alignment *first) {
    bool same = alignment->source == first->source;
    for (int i = AT_START; i <= AT_END; i++) {
        struct comparison *at = &alignment->at[i];
        at->offset_ns = same ? 0 : at->offset_ns - first->at[i].offset_ns;
        at->bound_ns = same ? 0 : BOUND_UNKNOWN;
    }

    if (same)
        alignment->leader = 0;
    alignment->by_date = false;
    remove_false_drift(alignment->at);
}
