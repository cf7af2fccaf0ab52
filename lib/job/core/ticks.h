/* Runs the modes' `tick` hooks, on a helper thread that exists only while some mode has one.
 * These need the runtime's lock. */
#pragma once

/* The run is about to begin, or a channel has opened during it. */
void ticks_start(void);
/* The run has ended. Each hook runs once more. */
void ticks_stop(void);
