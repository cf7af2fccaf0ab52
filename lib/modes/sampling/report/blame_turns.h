/* Names the code behind an imbalance that moves from rank to rank.
 *
 * The ranks' totals are even, so they cannot be compared. But a function that takes the same time
 * in every step is sampled as often before a short wait as before a long one. An uneven function is
 * sampled more before short waits, since it is what made the rank late. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_code_of_moving_work(struct diagnosis *diagnosis);
