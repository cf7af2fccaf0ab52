/* Finds the top-down recipe to use. */
#pragma once

#include "profile/recipe.h"

/* `wanted` is a file, the name of an installed recipe, or NULL for the one that suits this CPU.
 * The caller frees the recipe. */
struct recipe *recipes_choose(const char *wanted, struct error *error);
/* Whether cores run two hardware threads. */
bool recipes_smt_is_on(void);
