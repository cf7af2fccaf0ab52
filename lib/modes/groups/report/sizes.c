#include "modes/groups/report/sizes.h"

#include <math.h>

/* They do if the busiest waits for about as long as the others work. */
static bool take_turns(const struct roles *roles) {
    const struct role *busiest = roles_busiest(roles);
    profile_number all_ns = 0;
    uint32_t working = 0;

    for (uint32_t i = 0; i < roles->count; i++) {
        all_ns += roles->all[i].only_coordinates ? 0 : roles->all[i].work.max;
        working += !roles->all[i].only_coordinates;
    }

    return working > 1 && busiest->work.max < 0.85L * busiest->run_ns &&
           all_ns < 1.05L * busiest->run_ns;
}

static profile_number time_with(const struct roles *roles, const uint32_t *ranks, bool in_turns) {
    profile_number ns = 0;
    for (uint32_t i = 0; i < roles->count; i++) {
        profile_number own_ns = roles->all[i].work.sum / ranks[i];
        ns = in_turns ? ns + own_ns : fmaxl(ns, own_ns);
    }

    return ns;
}

/* The role that gains most from one more rank. */
static uint32_t neediest(const struct roles *roles, const struct best_sizes *best) {
    profile_number most = -1;
    uint32_t chosen = 0;

    for (uint32_t i = 0; i < roles->count; i++) {
        profile_number need = roles->all[i].work.sum / best->ranks[i];
        if (best->take_turns)
            need /= best->ranks[i] + 1;

        if (!roles->all[i].only_coordinates && need > most) {
            most = need;
            chosen = i;
        }
    }

    return chosen;
}

struct best_sizes best_sizes_of(const struct roles *roles, bool crowded) {
    struct best_sizes best = {.take_turns = !crowded && take_turns(roles)};
    uint32_t now[ROLE_LIMIT], spare_ranks = 0, working_ranks = 0;
    profile_number all_work_ns = 0;

    for (uint32_t i = 0; i < roles->count; i++) {
        const struct role *role = &roles->all[i];
        now[i] = role->ranks.count;
        best.ranks[i] = 1;
        spare_ranks += now[i] - 1;
        working_ranks += role->only_coordinates ? 0 : now[i];
        all_work_ns += role->only_coordinates ? 0 : role->work.sum;
    }

    for (; spare_ranks > 0; spare_ranks--)
        best.ranks[neediest(roles, &best)]++;

    profile_number now_ns = time_with(roles, now, best.take_turns);
    best.saving_ns = now_ns - time_with(roles, best.ranks, best.take_turns);
    best.ideal_saving_ns = now_ns - all_work_ns / working_ranks;
    best.ideal_share = (double)(roles_busiest(roles)->work.sum / all_work_ns);
    return best;
}

profile_number role_wait_ns(const struct roles *roles, const struct role *role) {
    return fminl(roles_busiest(roles)->work.avg, role->run_ns) - role->work.avg;
}
