/* Mends the matching of receives that threads posted at the same time. */
#pragma once

#include "tools/analyze/loader.h"

/* Pairs anew the receives that threads posted at once, where the order of posting is impossible. */
void racing_rematch(struct loader *loader);
