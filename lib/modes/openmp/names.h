/* The keys of the mode's parts of the account and the timeline. */
#pragma once

#define PART_SERIAL "openmp_serial"
#define PART_IMBALANCE "openmp_imbalance"
#define PART_OVERHEAD "openmp_overhead"
