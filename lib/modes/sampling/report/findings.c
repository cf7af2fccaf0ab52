#include "modes/sampling/report/findings.h"

#include "modes/sampling/code.h"
#include "table/row_path.h"

#include <stdlib.h>

/* The row of the stacks that stands for a region. For the whole run, functions are summed. */
static uint32_t stacks_of(const struct diagnosis *diagnosis, uint32_t region) {
    const struct profile *profile = diagnosis->profile;
    if (region == PROFILE_ROOT)
        return code_table(diagnosis->summary, TABLE_SAMPLED);

    uint32_t *path = node_ancestors(profile, region);
    uint32_t row = path ? code_table(diagnosis->summary, TABLE_STACKS) : PROFILE_NONE;
    for (uint32_t i = 0; row != PROFILE_NONE && i < profile->nodes.items[region].depth; i++)
        row = profile_find_node(profile, row, profile->nodes.items[path[i]].name);

    free(path);
    return row;
}

/* Of a function's lines, or of an MPI function's sites, the one with most time. */
static uint32_t costliest(const struct diagnosis *diagnosis, enum code_kind kind, uint32_t top,
                          profile_number *all_ns) {
    uint32_t best = PROFILE_NONE;
    profile_number most_ns = 0;
    *all_ns = 0;

    for (uint32_t row = top; row != PROFILE_NONE &&
                             (row = profile_walk(diagnosis->profile, top, row)) != PROFILE_NONE;) {
        profile_number ns = spread_or_zero(code_time(diagnosis->summary, kind, row).avg);
        *all_ns += ns;
        if (ns > most_ns) {
            best = row;
            most_ns = ns;
        }
    }

    return best;
}

static uint32_t most_uneven(const struct diagnosis *diagnosis, const struct finding *finding) {
    const struct profile_node *nodes = diagnosis->profile->nodes.items;
    uint32_t top = stacks_of(diagnosis, finding->node), best = PROFILE_NONE;
    profile_number most_ns = finding->saving_ns / 4;

    for (uint32_t row = top; row != PROFILE_NONE;
         row = profile_walk(diagnosis->profile, top, row)) {
        struct spread self = code_time(diagnosis->summary, CODE_FUNCTIONS, row);
        if (self.max - self.avg > most_ns && rank_set_has(&finding->ranks, self.max_rank) &&
            !profile_is_mpi(diagnosis->profile, row) &&
            strcmp(nodes[row].attribute, MODULE_MPI) != 0) {
            most_ns = self.max - self.avg;
            best = row;
        }
    }

    return best;
}

static void name_function(const struct diagnosis *diagnosis, struct finding *finding) {
    const struct profile_node *nodes = diagnosis->profile->nodes.items;
    uint32_t row = most_uneven(diagnosis, finding);
    profile_number all_ns;
    if (row == PROFILE_NONE)
        return;

    struct spread self = code_time(diagnosis->summary, CODE_FUNCTIONS, row);
    const char *function = nodes[stacks_is_line(&nodes[row]) ? nodes[row].parent : row].name;
    uint32_t line =
        costliest(diagnosis, CODE_LINES,
                  profile_find_node(diagnosis->profile,
                                    code_table(diagnosis->summary, TABLE_SAMPLED), function),
                  &all_ns);

    evidence_add(finding, " The most uneven function is ");
    code_add_function(&finding->evidence, function, false);
    if (line != PROFILE_NONE)
        evidence_add(finding, ", hottest at {name}", basename(nodes[line].name));

    evidence_add(finding, ": up to {time}, average {time}.", (double)self.max, (double)self.avg);
    if (finding->node != PROFILE_ROOT || finding->kind != &load_imbalance_finding)
        return;

    text_truncate(&finding->advice, 0);
    text_add(&finding->advice,
             "Divide that function's work by its cost, so that the slow ranks get less.");
}

static void name_site(const struct diagnosis *diagnosis, struct finding *finding) {
    const char *call = diagnosis->profile->nodes.items[finding->node].name;
    profile_number all_ns;
    uint32_t site =
        costliest(diagnosis, CODE_SITES,
                  profile_find_node(diagnosis->profile,
                                    code_table(diagnosis->summary, TABLE_CALLSITES), call),
                  &all_ns);
    if (site == PROFILE_NONE)
        return;

    evidence_add(finding, " Over the whole run, {share} of {name}'s time is in ",
                 (double)(code_time(diagnosis->summary, CODE_SITES, site).avg / all_ns), call);
    code_add_site(&finding->evidence, diagnosis->profile, site, false);
    evidence_add(finding, ".");
}

void find_code(struct diagnosis *diagnosis) {
    for (uint32_t i = 0; i < diagnosis->findings->all.count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        if (profile_is_mpi(diagnosis->profile, finding->node))
            name_site(diagnosis, finding);
        else if (finding_is_uneven_work(finding))
            name_function(diagnosis, finding);
    }
}
