#include "modes/openmp/job/team.h"

#include "base/extremes.h"
#include "job/core/marks.h"
#include "modes/openmp/job/sites.h"
#include "os/pages.h"

enum { STARTER_LIMIT = 4096 };

/* In a phase with one busy thread, all the others together have under this part of its work. */
enum { ONE_BUSY_PART = 16 };

/* In the unit of profile/prices.h. */
enum { PRICE_OF_VISIT = 200, PRICE_OF_BARRIER = 150, PRICE_OF_TASK = 150 };

THREAD_LOCAL struct team_self team_self;
uint32_t team_channels;
uint64_t team_tolerance_ticks;

/* By the number of a thread's tree, so that a team passes to the next thread with the tree. */
static struct team *teams[STARTER_LIMIT];

static struct team *team_for(const struct ranktap_thread *thread) {
    uint32_t number = thread->tree.thread;
    if (number >= STARTER_LIMIT)
        return NULL;

    if (!teams[number])
        PUBLISH(teams[number], (struct team *)pages_allocate(sizeof(struct team)));
    if (!teams[number])
        return NULL;

    uint64_t rate = SHARED_LOAD(runtime.journal.header->rate);
    SHARED_STORE(team_tolerance_ticks, rate ? ((uint64_t)TEAM_TOLERANCE_NS << 32) / rate : 0);

    teams[number]->start.thread = thread->id;
    teams[number]->owner = thread;
    teams[number]->depth = 0;
    return teams[number];
}

HOT_INLINE struct region *cached_region(struct team *team, const struct site *site) {
    return &team->regions[site->number % TEAM_CACHED_REGIONS];
}

OUT_OF_LINE static struct region *find_region_slowly(const struct site *site) {
    struct ranktap_thread *thread = site->code ? marks_thread() : NULL;
    if (thread && (!team_self.own || team_self.own->owner != thread))
        team_self.own = team_for(thread);
    if (!thread || !team_self.own)
        return NULL;

    struct region *region = cached_region(team_self.own, site);
    region->team = team_self.own;
    return region_prepare(region, thread, site) ? region : NULL;
}

HOT_INLINE struct region *find_region(const struct site *site) {
    struct team *team = team_self.own;
    if (UNLIKELY(!team || team->owner != thread_locals.thread))
        return find_region_slowly(site);

    struct region *region = cached_region(team, site);
    bool is_current = region->site == site && region->epoch == SHARED_LOAD(runtime_epoch);
    return LIKELY(is_current) ? region : find_region_slowly(site);
}

struct region *team_begin(const struct site *site) {
    /* A thread that waits for its team may run a task that we do not time, such as a `target`. */
    bool is_outermost = !team_self.since_ticks && !team_self.untimed && !team_member.team;
    struct region *region = site && is_outermost ? find_region(site) : NULL;
    if (UNLIKELY(!region || region->team->depth == TEAM_DEPTH_LIMIT)) {
        team_self.untimed++;
        return NULL;
    }

    struct team *team = region->team;
    uint64_t now = clock_ticks();
    team->visits[team->depth++] =
        (struct visit){region->row, region->totals[TOTAL_ALONE], now, team->finished_ticks};
    team->region = region;
    team->phase_ticks = now;

    region->row->calls++;
    region->row->price += PRICE_OF_VISIT;
    SHARED_STORE(region->row->entered_ticks, now);
    return region;
}

OUT_OF_LINE static void note_larger_team(struct team *team) {
    team->region->totals[TOTAL_THREADS]->max = team->threads;
    if (team->threads <= team->most_threads)
        return;

    SHARED_STORE(team->most_threads, team->threads);
    if (thread_locals.thread == ACQUIRE(thread_lead))
        regions_note_team_size(team->threads);
}

void team_join(struct team *team, uint32_t number, uint32_t threads) {
    if (UNLIKELY(number >= TEAM_THREAD_LIMIT))
        return;

    team_self.team = team;
    team_self.slot = &team->slots[number];
    team_self.work_ticks = team_self.phase = team_self.untimed = 0;
    memset(team_self.locks, 0, sizeof team_self.locks);
    SHARED_STORE(team_member.is_worker, number > 0);
    SHARED_STORE(team_member.team, &team->start);
    team_resume();

    if (number > 0)
        return;

    team->threads = threads < TEAM_THREAD_LIMIT ? threads : TEAM_THREAD_LIMIT;
    SHARED_STORE(team->together_since_ticks, team->phase_ticks);
    if (UNLIKELY(team->threads > team->region->totals[TOTAL_THREADS]->max))
        note_larger_team(team);
}

struct phase {
    uint64_t all_ticks, most_ticks, lock_ticks, tasks;
    bool ran_tasks;
};

/* Empties `waits`. Their time may be an estimate, so it is capped by the thread's work. */
OUT_OF_LINE static uint64_t take_lock_waits(const struct team *team, struct lock_waits *waits,
                                            uint64_t work_ticks) {
    uint64_t ticks = smaller(SHARED_LOAD(waits->ticks), work_ticks);
    region_add_wait(team->region, SHARED_LOAD(waits->address), TOTAL_LOCKS, ticks);

    SHARED_STORE(waits->ticks, 0);
    SHARED_STORE(waits->lead_ticks, 0);
    return ticks;
}

HOT_INLINE struct phase read_slots(struct team *team, uint32_t side) {
    struct phase phase = {0};
    for (uint32_t i = 0; i < team->threads; i++) {
        struct slot *slot = &team->slots[i];
        uint64_t ticks = SHARED_LOAD(slot->work_ticks[side]);
        phase.all_ticks += ticks;
        if (ticks > phase.most_ticks)
            phase.most_ticks = ticks;

        if (UNLIKELY(SHARED_LOAD(slot->tasks[side])))
            phase.tasks += __atomic_exchange_n(&slot->tasks[side], 0, __ATOMIC_RELAXED);
        if (UNLIKELY(SHARED_LOAD(slot->ran_task[side]))) {
            SHARED_STORE(slot->ran_task[side], false);
            phase.ran_tasks = true;
        }
        if (UNLIKELY(SHARED_LOAD(slot->locks[side].ticks)))
            phase.lock_ticks += take_lock_waits(team, &slot->locks[side], ticks);
    }

    return phase;
}

/* Returns the phase's imbalance. A worker may begin a phase before the starter does, and in a
 * cancelled region a slot may be out of date, so the work is capped by the phase's length. */
HOT_INLINE uint64_t finish_phase(struct team *team, uint64_t now) {
    struct journal_value **totals = team->region->totals;
    struct phase phase = read_slots(team, team_self.phase % 2);
    uint64_t length = now - team->phase_ticks;

    uint64_t paced = smaller(phase.most_ticks, length) * team->threads;
    uint64_t imbalance = smaller(phase.most_ticks * team->threads - phase.all_ticks, paced);
    uint64_t locks = smaller(phase.lock_ticks, paced - imbalance);
    uint64_t overhead = length * team->threads - paced + locks;

    totals[TOTAL_PHASES]->sum++;
    totals[TOTAL_TOGETHER]->sum += length;
    totals[TOTAL_THREAD_TIME]->sum += length * team->threads;
    totals[TOTAL_IMBALANCE]->sum += imbalance;
    totals[TOTAL_OVERHEAD]->sum += overhead;
    if (UNLIKELY(locks))
        totals[TOTAL_LOCKS]->sum += locks;
    if (UNLIKELY(phase.tasks)) {
        totals[TOTAL_TASKS]->sum += phase.tasks;
        team->region->row->price += phase.tasks * PRICE_OF_TASK / team->threads;
    }

    if (phase.ran_tasks)
        totals[TOTAL_WITH_TASKS]->sum += imbalance;
    else if (phase.all_ticks - phase.most_ticks < phase.most_ticks / ONE_BUSY_PART)
        totals[TOTAL_ONE_BUSY]->sum += imbalance;

    if (UNLIKELY(SHARED_LOAD(team->start.sampled_mpi_ns)))
        totals[TOTAL_MPI]->sum +=
            __atomic_exchange_n(&team->start.sampled_mpi_ns, 0, __ATOMIC_RELAXED);

    SHARED_STORE(team->imbalance_ticks, team->imbalance_ticks + imbalance);
    SHARED_STORE(team->overhead_ticks, team->overhead_ticks + overhead);
    team->phase_ticks = now;
    return imbalance;
}

void team_pass_barrier(const void *address) {
    team_resume();

    /* A forked child shares its parent's journal. */
    struct team *team = team_self.team;
    if (!team_member.is_worker && !runtime.forked) {
        team->region->row->price += PRICE_OF_BARRIER;
        region_add_wait(team->region, address, TOTAL_IMBALANCE,
                        finish_phase(team, team_self.since_ticks));
    }

    team_self.phase++;
    team_self.work_ticks = 0;
    memset(team_self.locks, 0, sizeof team_self.locks);
}

HOT_INLINE void leave_team(struct team *team, uint64_t now) {
    uint64_t since = team->together_since_ticks;
    SHARED_STORE(team->together_since_ticks, 0);
    SHARED_STORE(team->together_ticks, team->together_ticks + (now - since));

    team_self.slot = NULL;
    SHARED_STORE(team_member.is_idle, false);
    SHARED_STORE(team_member.team, NULL);
}

void team_end(void) {
    struct team *team = team_self.own;
    if (UNLIKELY(team_self.untimed)) {
        team_self.untimed--;
        return;
    }
    if (UNLIKELY(!team || !team->depth))
        return;

    if (UNLIKELY(team_self.since_ticks))
        team_pause();

    const struct visit *visit = &team->visits[--team->depth];
    uint64_t now = clock_ticks();
    bool was_together = team->together_since_ticks;
    if (was_together)
        leave_team(team, now);
    if (UNLIKELY(runtime.forked))
        return;

    /* Regions that were timed inside this one have their own time. */
    uint64_t own_ticks = now - visit->began_ticks - (team->finished_ticks - visit->earlier_ticks);
    team->finished_ticks += own_ticks;
    visit->row->ticks += own_ticks;
    SHARED_STORE(visit->row->entered_ticks, 0);

    if (was_together)
        finish_phase(team, now);
    else
        visit->alone->sum += own_ticks;
}

/* NULL unless the lead thread has started a team of several. */
static const struct team *leads_team(void) {
    const struct ranktap_thread *lead = ACQUIRE(thread_lead);
    if (!lead || lead->tree.thread >= STARTER_LIMIT)
        return NULL;

    const struct team *team = ACQUIRE(teams[lead->tree.thread]);
    return team && SHARED_LOAD(team->most_threads) ? team : NULL;
}

uint64_t team_together_ticks(void) {
    const struct team *team = leads_team();
    if (!team)
        return 0;

    /* In this order, a visit that ends meanwhile is left for the next reading. */
    uint64_t ticks = ACQUIRE(team->together_ticks);
    uint64_t since = ACQUIRE(team->together_since_ticks), now = clock_ticks();
    return since && since < now ? ticks + (now - since) : ticks;
}

uint64_t team_imbalance_ticks(void) {
    const struct team *team = leads_team();
    return team ? SHARED_LOAD(team->imbalance_ticks) / SHARED_LOAD(team->most_threads) : 0;
}

uint64_t team_overhead_ticks(void) {
    const struct team *team = leads_team();
    return team ? SHARED_LOAD(team->overhead_ticks) / SHARED_LOAD(team->most_threads) : 0;
}
