/* What the Global Arrays mode calls the things that it leaves in a profile. */
#pragma once

/* The table of arrays has a child for each owner, or past GA_OWNER_ROWS ranks for
 * each block of owners, named by its first rank. */
#define GA_FUNCTION "ga.function"
#define GA_ARRAY "ga.array"
#define GA_OPERATIONS "ga.operations"
#define GA_LOCAL_BYTES "ga.bytes.local"
#define GA_REMOTE_BYTES "ga.bytes.remote"
#define GA_LATENCY "ga.latency"
#define GA_WAIT "ga.wait"
#define GA_OWNER_ROWS 256
#define GA_OWNER_BLOCK(ranks) (((ranks) + GA_OWNER_ROWS - 1) / GA_OWNER_ROWS)
