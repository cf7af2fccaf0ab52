/* What the findings about parallel regions share. */
#pragma once

#include "modes/openmp/report/parallel_regions.h"
#include "tools/report/findings/diagnosis.h"

/* With less work than this between two barriers, the runtime's own costs matter. */
enum { REGION_SMALL_WORK_NS = 100000 };

/* Turns a time that is summed over threads and ranks into the average rank's wall time. */
profile_number region_wall_ns(const struct diagnosis *diagnosis, const struct team_times *times,
                              profile_number thread_ns);
/* Of the average thread, in one phase. */
profile_number region_phase_work_ns(const struct team_times *times);

/* As diagnosis_report, with the region's pragma as the code. */
struct finding *region_report(struct diagnosis *diagnosis, const struct finding_kind *kind,
                              const struct parallel_region *region, profile_number saving_ns,
                              const char *advice);
void region_describe_missing_line(struct finding *finding);
