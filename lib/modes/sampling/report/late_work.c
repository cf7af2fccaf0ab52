#include "modes/sampling/report/late_work.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/user_functions.h"

uint32_t late_work_table(const struct diagnosis *diagnosis) {
    if (diagnosis->crowded || diagnosis->summary->ranks < 2)
        return PROFILE_NONE;
    return code_table(diagnosis->summary, TABLE_WORK_BEFORE);
}

struct spread late_work_time(const struct diagnosis *diagnosis, uint32_t row) {
    return summary_spread(diagnosis->summary, row,
                          profile_find_metric(diagnosis->profile, METRIC_SAMPLED));
}

bool late_work_is_site(const struct profile *profile, uint32_t row) {
    const struct profile_node *node = &profile->nodes.items[row];
    return node->depth > 2 && !stacks_is_function(node) && !profile_is_others(profile, row);
}

const char *late_work_call(const struct profile *profile, uint32_t row) {
    return profile->nodes.items[code_site_call(profile, row)].name;
}

void late_work_add_ranks(struct finding *finding, const struct diagnosis *diagnosis, uint32_t row) {
    const struct profile *profile = diagnosis->profile;
    const struct profile_cell *cell =
        profile_find_cell(profile, row, profile_find_metric(profile, METRIC_SAMPLED));
    struct spread work = late_work_time(diagnosis, row);

    for (uint32_t i = 0; profile->has_rank_values && i < profile_cell_entries(cell); i++) {
        struct rank_value entry = profile_cell_entry(cell, i);
        if (entry.value > (work.avg + work.max) / 2)
            rank_set_add(&finding->ranks, entry.rank, entry.rank);
    }

    if (!finding->ranks.count)
        rank_set_add(&finding->ranks, work.max_rank, work.max_rank);
}

void late_work_add_call(struct finding *finding, const struct profile *profile, uint32_t site) {
    evidence_add(finding, "{name} in ", late_work_call(profile, site));
    code_add_site(&finding->evidence, profile, site, false);
}

void late_work_set_code(struct diagnosis *diagnosis, struct finding *finding, uint32_t row) {
    const char *name = diagnosis->profile->nodes.items[row].name;
    const char *line = user_functions_find(diagnosis, name).line;
    finding_set_code(finding, name, line ? line : "");
}
