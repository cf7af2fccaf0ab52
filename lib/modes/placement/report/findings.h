/* Findings about ranks that share cores. */
#pragma once

#include "tools/report/account.h"
#include "tools/report/findings/diagnosis.h"

/* To the nearest percent, for profiles in which no earlier mode has measured it. */
void add_queueing_to_account(struct account *account, const struct summary *summary);

/* Where only some ranks share cores, that explains why they are slow. */
void find_some_sharing_cores(struct diagnosis *diagnosis);
/* Where all do, it does not, so it gets only the waiting that uneven work leaves unexplained. */
void find_all_sharing_cores(struct diagnosis *diagnosis);
/* Needs what the rules about files have measured. */
void blame_contention_on_printing(struct diagnosis *diagnosis);
