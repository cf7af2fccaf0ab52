#include "journal/view_mode.h"

#include "mode_list.h"

#define DECLARE(name) extern const struct view_mode name##_view;
#define POINT_TO(name) &name##_view,

EACH_VIEW_MODE(DECLARE)
static const struct view_mode *const modes[] = {EACH_VIEW_MODE(POINT_TO) NULL};

uint32_t view_modes_row_codes(const struct listed_node *row, uint64_t *codes) {
    uint32_t count = 0;
    for (const struct view_mode *const *mode = modes; *mode && !count; mode++) {
        if ((*mode)->row_codes)
            count = (*mode)->row_codes(row, codes);
    }

    return count;
}

void view_modes_place_rows(struct view_context *view) {
    for (const struct view_mode *const *mode = modes; *mode; mode++) {
        if ((*mode)->place_rows && !view->profile->failed)
            (*mode)->place_rows(view);
    }
}

void view_modes_tidy_stack(struct sampled_stack *stack, struct profile *strings,
                           struct named_frame *frames) {
    for (const struct view_mode *const *mode = modes; *mode; mode++) {
        if ((*mode)->tidy_stack)
            (*mode)->tidy_stack(stack, strings, frames);
    }
}

void view_modes_add_tables(struct view_context *view) {
    for (const struct view_mode *const *mode = modes; *mode; mode++) {
        if ((*mode)->add_tables && !view->profile->failed)
            (*mode)->add_tables(view);
    }

    for (const struct view_mode *const *mode = modes; *mode; mode++) {
        if ((*mode)->complete_tables && !view->profile->failed)
            (*mode)->complete_tables(view);
    }
}
