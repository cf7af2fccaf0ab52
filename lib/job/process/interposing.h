/* For the functions of libc that the library stands in front of. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* A program's own function of that name wins, even against libranktap.a. */
#define INTERPOSED EXPORT __attribute__((weak))

/* Marks a wrapper that calls the real function itself. A sample in that function is then the
 * program's time, and not ranktap's. */
#define FORWARDING __attribute__((section("ranktap_forwarding")))

/* Whether an address is in such a wrapper. */
bool interposing_forwards_at(uintptr_t address);

/* The definition that follows ours, kept in `*found`. NULL in a fully static program. */
void *interposing_find(void **found, const char *name);

/* A fallback for the shared library. Nothing follows it where libc comes first, but its own calls
 * still reach its wrappers. */
#define FIRST_DEFINITION(name) ((__typeof__(&(name)))interposing_find_first(#name))
void *interposing_find_first(const char *name);

/* Defines next_NAME(), which gives that definition or else `fallback`. It is looked up as the
 * library loads, because dlsym is not safe in the signal handlers that may call NAME. */
#define DEFINE_NEXT(name, fallback)                           \
    static __typeof__(&(name)) next_##name(void) {            \
        static void *found;                                   \
        void *next = interposing_find(&found, #name);         \
        return next ? (__typeof__(&(name)))next : (fallback); \
    }                                                         \
    __attribute__((constructor)) static void find_next_##name(void) { next_##name(); }
