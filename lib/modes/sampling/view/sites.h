/* Builds TABLE_CALLSITES. */
#pragma once

#include "journal/view_mode.h"

/* Also fills in the view's `site_rows`. */
void sites_add_table(struct view_context *view);
