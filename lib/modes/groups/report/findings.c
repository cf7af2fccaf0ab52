#include "modes/groups/report/findings.h"

#include "modes/groups/report/sizes.h"
#include "profile/stacks.h"
#include "table/units.h"

#include <math.h>

enum { SHOWN_OTHER_ROLES = 3 };

static const struct finding_kind role_sizes_finding = {"role_sizes", "Undersized role"};

void find_roles(struct diagnosis *diagnosis) {
    struct roles roles;
    roles_find(&roles, diagnosis->summary);
    diagnosis->failed |= roles.failed;

    for (uint32_t i = 0; i < roles.count; i++)
        diagnosis_add_peers(diagnosis, &roles.all[i].ranks);
    roles_free(&roles);
}

/* Adds "ocean (ranks 0-3)". */
static void add_role(struct text *text, const struct role *role) {
    text_printf(text, "%s (", text_string(&role->name));
    units_add_rank_words(text, &role->ranks, false);
    text_add_char(text, ')');
}

static void set_code(struct finding *finding, const struct summary *summary, uint32_t function) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    const char *hottest = "";
    profile_number most_ns = 0;
    if (function == PROFILE_NONE || !stacks_is_code(&nodes[function]))
        return;

    for (uint32_t row = nodes[function].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        profile_number ns = summary_total(summary, row, METRIC_SAMPLED_WORK);
        if (stacks_is_line(&nodes[row]) && ns > most_ns) {
            hottest = nodes[row].name;
            most_ns = ns;
        }
    }

    finding_set_code(finding, nodes[function].name, hottest);
}

static void describe_roles(struct finding *finding, const struct roles *roles, bool take_turns) {
    const struct role *busiest = roles_busiest(roles);
    uint32_t shown = 0;

    evidence_add(finding, "The ranks have {count} roles, which run different code. In ",
                 (double)roles->count);
    add_role(&finding->evidence, busiest);
    evidence_add(finding, " a rank works for {time}, against", (double)busiest->work.avg);

    for (uint32_t i = 0; i < roles->count && shown < SHOWN_OTHER_ROLES; i++) {
        if (&roles->all[i] == busiest)
            continue;

        evidence_add(finding, shown++ ? " and {time} in " : " {time} in ",
                     (double)roles->all[i].work.avg);
        add_role(&finding->evidence, &roles->all[i]);
    }

    evidence_add(finding, take_turns ? ". They seem to take turns, so their times add up."
                                     : ". The other ranks wait for it.");
}

static void advise_sizes(struct text *advice, const struct roles *roles,
                         const struct best_sizes *best) {
    const struct role *busiest = roles_busiest(roles);
    const char *joint = "Change the sizes of the roles: give";

    for (uint32_t i = 0; i < roles->count; i++) {
        const struct role *role = &roles->all[i];
        if (best->ranks[i] == role->ranks.count)
            continue;

        text_printf(advice, "%s %s ", joint, text_string(&role->name));
        units_add_counted(advice, best->ranks[i], "rank");
        text_printf(advice, " (now %u)", role->ranks.count);
        joint = " and";
    }

    text_add_char(advice, '.');
    if (busiest->ranks.count == 1)
        text_printf(advice, " If %s can use only one rank, move some of its work to the others.",
                    text_string(&busiest->name));
}

static void advise_sharing(struct text *advice, const struct roles *roles,
                           const struct best_sizes *best) {
    text_printf(advice,
                "Change the sizes of the roles: %s needs more ranks, about %.0f%% of them. If the "
                "job is too small for that, let every rank do a part of each role.",
                text_string(&roles_busiest(roles)->name), 100 * best->ideal_share);
}

/* A role that has had one rank must start to exchange its data, which adds to its work. */
static profile_number cost_of_sharing_ns(const struct roles *roles, uint32_t ranks) {
    static const double ADDED_WORK = 0.15;
    const struct role *busiest = roles_busiest(roles);
    return busiest->ranks.count == 1 ? ADDED_WORK * busiest->work.sum / ranks : 0;
}

static void report_sizes(struct diagnosis *diagnosis, const struct roles *roles,
                         const struct best_sizes *best) {
    /* Where no rank can be moved the cure is harder, and cores also differ in speed. */
    bool can_move = best->saving_ns >= diagnosis->least_ns;
    if (!can_move && (best->take_turns || best->ideal_saving_ns < 2 * diagnosis->least_ns))
        return;

    profile_number saving_ns = fminl(can_move ? best->saving_ns : best->ideal_saving_ns,
                                     diagnosis->idle_ns - diagnosis->explained_ns);
    if (!can_move)
        saving_ns -= cost_of_sharing_ns(roles, diagnosis->summary->ranks);
    if (saving_ns < diagnosis->jitter_ns)
        return;

    struct finding *finding =
        diagnosis_report(diagnosis, &role_sizes_finding, PROFILE_ROOT, saving_ns, "");
    if (!finding)
        return;

    rank_set_add_all(&finding->ranks, &roles_busiest(roles)->ranks);
    set_code(finding, diagnosis->summary, roles_busiest(roles)->main_row);
    describe_roles(finding, roles, best->take_turns);

    text_truncate(&finding->advice, 0);
    (can_move ? advise_sizes : advise_sharing)(&finding->advice, roles, best);
}

/* Waiting for a busier role is no fault of the calls in which ranks do it. */
static void explain_waiting(struct diagnosis *diagnosis, const struct roles *roles,
                            bool take_turns) {
    for (uint32_t i = 0; i < roles->count; i++) {
        const struct role *role = &roles->all[i];
        profile_number ns = role->work.max - role->work.avg;
        if (role->only_coordinates)
            ns = role->run_ns - role->work.avg;
        else if (!take_turns)
            ns = fmaxl(ns, role_wait_ns(roles, role));

        diagnosis_explain(diagnosis, ns * role->ranks.count / diagnosis->summary->ranks);
    }
}

void find_wrong_sizes(struct diagnosis *diagnosis) {
    struct roles roles = {0};
    if (diagnosis->peers.count)
        roles_find(&roles, diagnosis->summary);

    if (roles.count) {
        struct best_sizes best = best_sizes_of(&roles, diagnosis->crowded);
        report_sizes(diagnosis, &roles, &best);
        explain_waiting(diagnosis, &roles, best.take_turns);
    }

    diagnosis->failed |= roles.failed;
    roles_free(&roles);
}

void name_compared_roles(struct diagnosis *diagnosis) {
    struct roles roles = {0};
    if (diagnosis->peers.count)
        roles_find(&roles, diagnosis->summary);

    for (uint32_t i = 0; i < diagnosis->findings->all.count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        const struct role *role = roles_of_rank(&roles, finding->slowest_rank);
        if (!role)
            continue;

        evidence_add(finding, " This compares only the ranks of one role, ");
        add_role(&finding->evidence, role);
        evidence_add(finding, ".");
    }

    diagnosis->failed |= roles.failed;
    roles_free(&roles);
}
