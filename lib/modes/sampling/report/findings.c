#include "modes/sampling/report/findings.h"

#include "modes/sampling/report/blame_calls.h"
#include "modes/sampling/report/blame_files.h"
#include "modes/sampling/report/blame_work.h"

static bool is_about_calls(const struct diagnosis *diagnosis, const struct finding *finding) {
    return profile_is_mpi(diagnosis->profile, finding->node) ||
           finding->kind == &small_messages_finding || finding->kind == &hot_spot_finding;
}

void find_code(struct diagnosis *diagnosis) {
    for (uint32_t i = 0; i < diagnosis->findings->all.count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        if (is_about_calls(diagnosis, finding))
            blame_mpi_call(diagnosis, finding);
        else if (finding_is_uneven_work(finding) && !blame_files_for_excess(diagnosis, finding))
            blame_work_for_excess(diagnosis, finding);
    }

    blame_files_on_all_ranks(diagnosis);
}
