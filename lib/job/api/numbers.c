#include "job/api/numbers.h"

#include "job/core/runtime.h"
#include "journal/real_values.h"
#include "os/unwind.h"

#include <float.h>
#include <stdlib.h>

void (*numbers_before_change)(void);

static uint64_t shared_values[NUMBER_LIMIT];

/* On the heap, since a library that dlopen loads has little room for thread-local data. */
static THREAD_LOCAL uint64_t *own_values;
static pthread_key_t exit_key;
static bool has_exit_key;

static void free_own_values(void *values) {
    own_values = NULL;
    free(values);
}

static void make_exit_key(void) {
    has_exit_key = pthread_key_create(&exit_key, free_own_values) == 0;
}

static void make_own_values(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct guard guard;
    if (runtime.forked || busy_now() || unwind_is_in_signal_handler())
        return;

    guard_enter(&guard);
    pthread_once(&once, make_exit_key);
    own_values = has_exit_key ? calloc(NUMBER_LIMIT, sizeof *own_values) : NULL;
    if (own_values)
        pthread_setspecific(exit_key, own_values);
    guard_leave(&guard);
}

/* Compares as integers, since comparing a NaN may trap. */
static uint64_t store_if_finite(cali_variant_t value) {
    bool is_number;
    uint64_t stored = real_value_store(cali_variant_to_double(value, &is_number));
    bool is_finite = stored >= real_value_store(-DBL_MAX) && stored <= real_value_store(DBL_MAX);
    return is_number && is_finite ? stored : 0;
}

void numbers_set(struct number_place place, cali_variant_t value) {
    if (!place.is_shared && !own_values)
        make_own_values();

    uint64_t *values = place.is_shared ? shared_values : own_values;
    if (values)
        SHARED_STORE(values[place.index], store_if_finite(value));
}

uint64_t numbers_get(struct number_place place) {
    const uint64_t *values = place.is_shared ? shared_values : own_values;
    return values ? SHARED_LOAD(values[place.index]) : 0;
}
