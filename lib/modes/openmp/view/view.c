/* What parallel regions add to a rank's profile. */
#include "modes/openmp/team_rows.h"
#include "modes/openmp/view/team_samples.h"
#include "modes/openmp/view/team_stacks.h"
#include "modes/openmp/view/teams.h"

static uint32_t row_codes(const struct listed_node *row, uint64_t *codes) {
    if (!is_team_row(row))
        return 0;

    struct team_codes team = team_row_codes(row);
    codes[0] = team.region;
    codes[1] = team.barrier;
    codes[2] = team.spare;
    return 3;
}

const struct view_mode openmp_view = {
    .row_codes = row_codes,
    .place_rows = teams_place_rows,
    .tidy_stack = team_stack_tidy,
    .complete_tables = team_samples_add,
};
