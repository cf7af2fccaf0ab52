/* Chooses the run that a name means, puts runs together from their pieces, and delivers them. */
#pragma once

#include "journal/search.h"

/* Delivers the run that the name means: `file`, which may be NULL and is freed, or the first of
 * `runs`. Then come the others. */
void choice_visit(struct search *search, const char *name, struct profile *file,
                  const struct run_list *runs);
/* For pieces that the user named one by one. The file at `output` is not delivered. */
void choice_visit_loose(struct search *search, const char *output, const struct run_list *runs);
