/* Keeps the library's own work from showing in the program. */
#pragma once

#include "base/text.h"
#include "job/process/busy.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>

struct guard {
    int saved_errno, cancel_state;
    fenv_t floating_point;
    locale_t locale;
    uintptr_t outer_work;
    bool holds_loader; /* For runtime_leave. */
};

/* Too slow for a hot path, which keeps to integers and saves errno by itself. */
HOT_INLINE void guard_enter(struct guard *guard) {
    guard->outer_work = busy_begin();
    guard->holds_loader = false;
    guard->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
    feholdexcept(&guard->floating_point);
    fesetround(FE_TONEAREST);
    guard->locale = uselocale(text_locale());
}

static inline void guard_leave(const struct guard *guard) {
    uselocale(guard->locale);
    fesetenv(&guard->floating_point);
    pthread_setcancelstate(guard->cancel_state, NULL);
    errno = guard->saved_errno;
    busy_end(guard->outer_work);
}
