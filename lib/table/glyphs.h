/* Pictures made of block characters. Shares run from 0 to 1; one that is not known adds nothing. */
#pragma once

#include "base/text.h"

/* Up to ten columns long. */
void glyphs_add_bar(struct text *text, double share);
/* One column, of that height. */
void glyphs_add_level(struct text *text, double share);
/* One column, that dark; a dot for exactly 0. */
void glyphs_add_shade(struct text *text, double share);
