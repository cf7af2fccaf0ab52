#include "tools/report/findings/findings.h"

#include "table/row_path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double LEAST_PERCENT = 5;
static const double LEAST_NS = 10e6; /* One turn of the scheduler can cost this much. */

const struct finding_kind load_imbalance_finding = {"load_imbalance", "Load imbalance"};
const struct finding_kind serial_section_finding = {"serial_section", "Serial section"};

bool finding_is_uneven_work(const struct finding *finding) {
    return finding->kind == &load_imbalance_finding || finding->kind == &serial_section_finding;
}

void finding_add_title(struct text *text, const struct finding *finding,
                       const struct profile *profile, size_t width) {
    text_add_printable(text, finding->kind->title);
    if (finding->node == PROFILE_ROOT)
        return;

    size_t used = strlen(finding->kind->title) + strlen(" in ");
    text_add(text, profile_is_mpi(profile, finding->node) ? " at " : " in ");
    text_add_node_path(text, profile, finding->node, width > used ? width - used : 0);
}

static int compare_findings(const void *left_item, const void *right_item) {
    const struct finding *left = left_item, *right = right_item;
    int by_saving = COMPARE(spread_or_zero(right->saving_ns), spread_or_zero(left->saving_ns));
    if (by_saving)
        return by_saving;

    int by_kind = strcmp(left->kind->key, right->kind->key);
    return by_kind ? by_kind : COMPARE(left->node, right->node);
}

static void keep_first(struct findings *findings, uint32_t count) {
    while (findings->all.count > count) {
        struct finding *last = &findings->all.items[--findings->all.count];
        rank_set_free(&last->ranks);
        text_free(&last->evidence);
        text_free(&last->advice);
    }
}

profile_number findings_least_ns(profile_number run_ns) {
    return fmaxl(run_ns * LEAST_PERCENT / 100, LEAST_NS);
}

bool findings_keep_best(struct findings *findings) {
    bool failed = false;
    ARRAY_SORT(findings->all, compare_findings);
    keep_first(findings, FINDINGS_LIMIT);

    for (uint32_t i = 0; i < findings->all.count; i++)
        failed |= findings->all.items[i].evidence.failed || findings->all.items[i].advice.failed ||
                  findings->all.items[i].ranks.failed;
    return !failed;
}

void findings_free(struct findings *findings) {
    keep_first(findings, 0);
    free(findings->all.items);
    arena_free(&findings->memory);
    *findings = (struct findings){0};
}
