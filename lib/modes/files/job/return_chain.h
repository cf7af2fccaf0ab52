/* The return addresses that a walk of the stack has passed, and where they lay. Finding them there
 * again shows that a call came the same way, at the cost of a load for each. */
#pragma once

#include "os/unwind.h"

enum { CHAIN_LENGTH = 48 };

struct return_chain {
    uintptr_t floor; /* The end of the frame that it starts above. */
    uint32_t length;
    int32_t
        places[CHAIN_LENGTH]; /* Of the return addresses, from the floor. The first is below it. */
    uintptr_t addresses[CHAIN_LENGTH];
};

/* A return address as it lies on the stack, perhaps signed. */
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t
return_address_at(uintptr_t place) {
    return *(const uintptr_t *)place;
}

/* Adds the frame that the walk has just left, if there is room. False if it has no ordinary return
 * address, as a signal's frame does not: the chain is then of no use. */
static inline bool return_chain_add(struct return_chain *chain, const struct unwind *walk) {
    uintptr_t place = walk->return_place;
    intptr_t distance = (intptr_t)(place - chain->floor);
    if (walk->interrupted || !place || distance != (int32_t)distance)
        return false;
    if (chain->length == CHAIN_LENGTH)
        return true;

    chain->places[chain->length] = (int32_t)distance;
    chain->addresses[chain->length++] = return_address_at(place);
    return true;
}

/* It looks from the inside out, so it reads only frames that the ones before have vouched for. */
static inline bool return_chain_matches(const struct return_chain *chain, uintptr_t floor) {
    if (chain->floor != floor)
        return false;

    for (uint32_t i = 0; i < chain->length; i++) {
        if (return_address_at(floor + (uintptr_t)chain->places[i]) != chain->addresses[i])
            return false;
    }
    return true;
}
