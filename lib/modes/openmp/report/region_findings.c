#include "modes/openmp/report/region_findings.h"

#include "profile/places.h"
#include "profile/user_code.h"

profile_number region_wall_ns(const struct diagnosis *diagnosis, const struct team_times *times,
                              profile_number thread_ns) {
    return team_wall_ns(times, thread_ns) / diagnosis->summary->ranks;
}

profile_number region_phase_work_ns(const struct team_times *times) {
    return team_wall_ns(times, team_work_ns(times)) / times->phases;
}

struct finding *region_report(struct diagnosis *diagnosis, const struct finding_kind *kind,
                              const struct parallel_region *region, profile_number saving_ns,
                              const char *advice) {
    struct finding *finding = diagnosis_report(diagnosis, kind, PROFILE_ROOT, saving_ns, advice);
    if (!finding)
        return NULL;

    const char *name = diagnosis->profile->nodes.items[region->row].name;
    struct text function = place_function(name);
    finding_set_code(finding, text_string(&function), place_location(name));

    diagnosis->failed |= function.failed;
    text_free(&function);
    return finding;
}

void region_describe_missing_line(struct finding *finding) {
    if (!code_has_line(text_string(&finding->code.location)))
        evidence_add(finding, " Debug symbols (-g) would give the pragma's line.");
}
