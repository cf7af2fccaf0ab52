/* Values that a mode credits to a frame after the event. Only a frame's own thread may write to
 * its tree, so they go in a tree apart, under links that the view follows. */
#pragma once

#include <ranktap/mode.h>

/* Never takes the runtime's lock, whose holder may be waiting for the caller. Preserves errno. */
bool credit_add(const struct ranktap_credit *credit);
