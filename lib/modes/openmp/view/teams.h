/* Builds the tables of profile/teams.h. */
#pragma once

#include "journal/view_mode.h"

/* Adds the regions' calls and times, and sets the destinations of their values. */
void teams_place_rows(struct view_context *context);
