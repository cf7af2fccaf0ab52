/* The return addresses that a walk of the stack has passed, and where they lay. Finding them there
 * again shows that a call came the same way, at the cost of a load for each. */
#pragma once

#include "os/unwind.h"

enum { TRAIL_LENGTH = 48 };

struct call_trail {
    uintptr_t floor; /* The end of the frame that it starts above. */
    uint32_t length;
    int32_t
        places[TRAIL_LENGTH]; /* Of the return addresses, from the floor. The first is below it. */
    uintptr_t addresses[TRAIL_LENGTH];
};

/* A return address as it lies on the stack, perhaps signed. */
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t
trail_return_address(uintptr_t place) {
    return *(const uintptr_t *)place;
}

/* Adds the frame that the walk has just left, if there is room. False if it has no ordinary return
 * address, as a signal's frame does not: the trail is then of no use. */
static inline bool trail_add(struct call_trail *trail, const struct unwind *walk) {
    uintptr_t place = walk->return_place;
    intptr_t distance = (intptr_t)(place - trail->floor);
    if (walk->interrupted || !place || distance != (int32_t)distance)
        return false;
    if (trail->length == TRAIL_LENGTH)
        return true;

    trail->places[trail->length] = (int32_t)distance;
    trail->addresses[trail->length++] = trail_return_address(place);
    return true;
}

/* It looks from the inside out, so it reads only frames that the ones before have vouched for. */
static inline bool trail_matches(const struct call_trail *trail, uintptr_t floor) {
    if (trail->floor != floor)
        return false;

    for (uint32_t i = 0; i < trail->length; i++) {
        if (trail_return_address(floor + (uintptr_t)trail->places[i]) != trail->addresses[i])
            return false;
    }
    return true;
}
