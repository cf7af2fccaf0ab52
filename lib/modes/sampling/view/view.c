/* What sampling and call sites add to a rank's profile. */
#include "modes/sampling/view/samples.h"
#include "modes/sampling/view/sites.h"
#include "modes/sampling/view/work_before.h"

static void add_tables(struct view_context *view) {
    if (view->stacks.notes.period_ns)
        samples_add_tables(view);
    if (view->stacks.notes.site_depth && !view->profile->failed)
        sites_add_table(view);
    if (!view->profile->failed)
        work_before_add_table(view);
}

const struct view_mode sampling_view = {.add_tables = add_tables};
