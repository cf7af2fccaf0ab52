#include "job/backends/backends.h"

#include "backend_list.h"

#include <stdlib.h>

THREAD_LOCAL uint64_t backends_site_keys[16];

#if !CPU_IS_PORTED
THREAD_LOCAL const void *entry_caller;
#endif

#ifdef RANKTAP_STATIC
static const struct backend *const backends[] = {&this_backend};
#else
#define DECLARE(symbol) extern INTERNAL const struct backend symbol;
#define ADDRESS(symbol) &(symbol),
EACH_BACKEND(DECLARE)
static const struct backend *const backends[] = {EACH_BACKEND(ADDRESS)};
#endif

static const struct backend *chosen;

/* The first whose launcher started us; else the first. */
static const struct backend *guess(void) {
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (getenv(backends[i]->launcher_variable))
            return backends[i];
    }
    return backends[0];
}

/* It never changes, since channels tell it of themselves. */
static const struct backend *likeliest(void) {
    static const struct backend *guessed;
    if (!ACQUIRE(guessed))
        PUBLISH(guessed, guess());
    return ACQUIRE(guessed);
}

/* NULL if there is no MPI. */
static const struct backend *best_fit(bool mpi_is_needed) {
    const struct backend *best = likeliest();
    int best_score = best->fit(mpi_is_needed);
    if (best_score == BACKEND_SEES_NO_MPI)
        return NULL;

    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        int score =
            backends[i] == likeliest() ? BACKEND_DOES_NOT_FIT : backends[i]->fit(mpi_is_needed);
        if (score > best_score) {
            best = backends[i];
            best_score = score;
        }
    }
    return best;
}

const struct backend *backends_choose(bool mpi_is_needed) {
    const struct backend *earlier = ACQUIRE(chosen);
    if (earlier)
        return earlier;

    const struct backend *best = best_fit(mpi_is_needed);
    if (!best && mpi_is_needed) {
        likeliest()->load_mpi();
        best = best_fit(true);
    }

    if (best)
        __atomic_compare_exchange_n(&chosen, &earlier, best, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE);
    return ACQUIRE(chosen);
}

const struct backend *backends_current(void) {
    const struct backend *backend = backends_choose(false);
    return backend ? backend : likeliest();
}

void backends_add_names(struct text *text) {
    for (size_t i = 0; i < COUNT_OF(backends); i++)
        text_printf(text, "%s%s", i ? ", " : "", backends[i]->name);
}
