/* The names of frameworks' phases, each with a number. Their count is bounded, because a program
 * may make up a new name at every step. For any thread; a name that is known takes no lock. */
#pragma once

#include "journal/tree.h"

enum { PHASE_NONE = 0, PHASE_LIMIT = 1 << 14, PHASE_NAME_BYTES = 1024 };

/* One sort of phase, such as Kokkos's kernels. */
struct phase_kind {
    const char *attribute;
    /* May rewrite a new name for people, within PHASE_NAME_BYTES. Or NULL. */
    void (*make_readable)(char *name);
    uint32_t names, others; /* Start as 0. */
};

/* Longer names are cut. Once many names differ only in their numbers, later ones share a phase, as
 * in "step #". Once a kind has too many, later ones share "(other names)". Preserves errno. */
uint32_t phase_named(struct phase_kind *kind, const char *name);
bool phase_is_known(uint64_t number);
/* Only for one that is known. */
const struct tree_label *phase_label(uint32_t phase);
