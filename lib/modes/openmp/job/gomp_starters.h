/* The wrappers of libgomp's functions that start a region. */
#pragma once

#include "modes/openmp/job/gomp_imports.h"
#include "modes/openmp/job/team.h"

/* NULL for the other calls. */
extern INTERNAL void *const gomp_starters[GOMP_CALLS];

/* As a region begins. A library that was loaded since may have barriers, even if it starts no
 * region, so its imports must lead to the wrappers. */
HOT_INLINE void gomp_starters_keep_up(const struct region *region) {
    enum { TICKS_BETWEEN_CHECKS = 1 << 22 };
    struct team *team = region->team;

    if (UNLIKELY(region->row->calls == 1 || team->phase_ticks >= team->check_ticks)) {
        team->check_ticks = team->phase_ticks + TICKS_BETWEEN_CHECKS;
        gomp_imports_redirect(gomp_starters);
    }
}
