/* Metadata that the program gave to Adiak, if it has that library. */
#pragma once

#include "profile/profile.h"

/* Sets a global for each value in `categories`, a list of Adiak's numbers such as "2,3". */
void adiak_import(struct profile *profile, const char *categories);
