/* Builds the tables of sampled stacks and functions that profile/stacks.h describes. */
#pragma once

#include "journal/view_mode.h"

void samples_add_tables(struct view_context *context);
