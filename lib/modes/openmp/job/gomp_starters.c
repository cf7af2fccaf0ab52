/* libgomp tells no tool of its regions. So it is given a function of ours in place of a region's
 * body, and that times the body on each thread. */
#include "modes/openmp/job/gomp_starters.h"

#include "job/process/interposing.h"
#include "modes/openmp/job/config.h"
#include "modes/openmp/job/sites.h"
#include "modes/openmp/job/team.h"

/* Returns false if the team has one thread, whose work needs no clock. */
HOT_INLINE bool join(const struct region *region) {
    /* Only the starter needs the size, and asking would cost a worker a cache miss. */
    uint32_t number = (uint32_t)region->site->thread_number();
    uint32_t threads = number ? 0 : (uint32_t)region->site->team_size();

    team_self.is_in_wrapper = false;
    if (threads == 1)
        return false;

    team_self.hears_from_ompt = false;
    team_join(region->team, number, threads);
    return true;
}

/* The name marks it as ours in the samples of a program that has the static library. */
FORWARDING static void ranktap_run_body(void *argument) {
    const struct region *region = argument;
    gomp_body *body = (gomp_body *)region->site->address;
    if (!join(region)) {
        body(region->data);
        return;
    }

    body(region->data);
    if (LIKELY(team_self.since_ticks))
        team_pause();

    /* A worker's next region may be one that is not timed. */
    if (team_member.is_worker) {
        SHARED_STORE(team_member.team, NULL);
        SHARED_STORE(team_member.is_idle, false);
    }
}

HOT_INLINE bool is_watching(void) {
    return SHARED_LOAD(team_channels) || team_self.since_ticks || config_start_if_asked();
}

/* Returns NULL if the region is not timed. */
HOT_INLINE struct region *begin(const struct site *site, void *data, struct program_call call) {
    /* A worker of a region that is not timed must not take its inner regions for outermost ones. */
    bool is_lead = thread_locals.thread == SHARED_LOAD(thread_lead);
    bool is_nested = !is_lead && site && site->active_level() > 0;

    if (UNLIKELY(site && call.frame && !SHARED_LOAD(site->starter)))
        SHARED_STORE(((struct site *)site)->starter, cpu_plain_address((uintptr_t)call.frame[1]));

    struct region *region = team_begin(is_nested ? NULL : site);
    if (!region)
        return NULL;

    gomp_starters_keep_up(region);
    team_set_start(region->team, call);
    team_self.is_in_wrapper = true;
    if (region->data != data)
        region->data = data;
    return region;
}

#define STARTER_PARAMETERS(parameters) \
    (gomp_body * body, void *data, unsigned threads GOMP_UNWRAP parameters)

/* A program's own function of that name wins. Ours keeps a second name, for redirected imports. */
#define EXPORT_STARTER(name) \
    INTERPOSED __attribute__((alias("ranktap_" #name))) __typeof__(ranktap_##name) GOMP_##name;

#define DEFINE_STARTER(name, parameters, arguments)                            \
    FORWARDING static void ranktap_##name STARTER_PARAMETERS(parameters) {     \
        const struct site *site = site_find((const void *)body, CALL_##name);  \
        __typeof__(&ranktap_##name) next = (__typeof__(next))site->function;   \
        if (!is_watching()) {                                                  \
            next(body, data, threads GOMP_UNWRAP arguments);                   \
        } else {                                                               \
            struct region *region = begin(site, data, PROGRAM_CALL());         \
            if (region)                                                        \
                next(ranktap_run_body, region, threads GOMP_UNWRAP arguments); \
            else                                                               \
                next(body, data, threads GOMP_UNWRAP arguments);               \
            team_end();                                                        \
        }                                                                      \
    }                                                                          \
    EXPORT_STARTER(name)

GOMP_STARTERS(DEFINE_STARTER)

FORWARDING static unsigned ranktap_parallel_reductions(gomp_body *body, void *data,
                                                       unsigned threads, unsigned flags) {
    const struct site *site = site_find((const void *)body, CALL_parallel_reductions);
    __typeof__(&ranktap_parallel_reductions) next = (__typeof__(next))site->function;
    if (!is_watching())
        return next(body, data, threads, flags);

    struct region *region = begin(site, data, PROGRAM_CALL());
    if (region) {
        region->first_word = *(void **)data;
        body = ranktap_run_body;
        data = region;
    }

    unsigned started = next(body, data, threads, flags);
    team_end();
    return started;
}

EXPORT_STARTER(parallel_reductions)

/* The wrapper's frame is gone while the workers run, so their stacks stand alone. */
#define DEFINE_OLD_STARTER(name, parameters, arguments)                         \
    FORWARDING static void ranktap_##name STARTER_PARAMETERS(parameters) {      \
        const struct site *site = site_find((const void *)body, CALL_##name);   \
        __typeof__(&ranktap_##name) next = (__typeof__(next))site->function;    \
        struct region *region =                                                 \
            begin(is_watching() ? site : NULL, data, (struct program_call){0}); \
        if (region) {                                                           \
            next(ranktap_run_body, region, threads GOMP_UNWRAP arguments);      \
            join(region);                                                       \
        } else {                                                                \
            next(body, data, threads GOMP_UNWRAP arguments);                    \
        }                                                                       \
    }

GOMP_OLD_STARTERS(DEFINE_OLD_STARTER)

#define WRAPPER(name, ...) [CALL_##name] = (void *)ranktap_##name,

void *const gomp_starters[GOMP_CALLS] = {GOMP_STARTERS(WRAPPER) WRAPPER(parallel_reductions, )
                                             GOMP_OLD_STARTERS(WRAPPER)};
