/* Puts a run's profile together from its pieces, and shows its journals to the examiners. */
#pragma once

#include "journal/search.h"

/* `run->profile` stays NULL if nothing loads. */
void assemble_run(struct search *search, const struct run_pieces *pieces, struct run *run);
