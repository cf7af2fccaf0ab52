/* For findings that compare the ranks' work before a call. Rows are those of TABLE_WORK_BEFORE. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* The table, or PROFILE_NONE if this run cannot show which rank was late. */
uint32_t late_work_table(const struct diagnosis *diagnosis);
struct spread late_work_time(const struct diagnosis *diagnosis, uint32_t row);

/* These three also take a row of TABLE_CALLSITES. A site is neither an MPI function nor the work
 * before it. */
bool late_work_is_site(const struct profile *profile, uint32_t row);
const char *late_work_call(const struct profile *profile, uint32_t row);
/* Adds "MPI_Send in main (app.c:7)" to the evidence. */
void late_work_add_call(struct finding *finding, const struct profile *profile, uint32_t site);

/* Names the ranks that are nearer to the greatest time in this row than to the average. */
void late_work_add_ranks(struct finding *finding, const struct diagnosis *diagnosis, uint32_t row);
/* Names the row's function, and its hottest line. */
void late_work_set_code(struct diagnosis *diagnosis, struct finding *finding, uint32_t row);
