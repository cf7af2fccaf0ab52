#include "modes/ga/wrap/pending.h"

#include "base/hash.h"
#include "os/spin.h"

/* A handle's entry is one of WINDOW slots from its hash. GA lets at most 256 be in flight. */
enum { SLOT_BITS = 10, WINDOW = 16 };

static struct pending {
    Integer handle;
    uint64_t serial; /* 0 if the slot is free. */
    uint32_t row;
} slots[(1 << SLOT_BITS) + WINDOW];

static uint64_t last_serial;
static bool busy;

HOT_INLINE struct pending *window_of(Integer handle) {
    return &slots[(uint64_t)handle * HASH_MULTIPLIER >> (64 - SLOT_BITS)];
}

/* Returns the handle's own slot, or else a free one or the oldest. */
OUT_OF_LINE static struct pending *search(Integer handle) {
    struct pending *window = window_of(handle), *oldest = window;
    for (int i = 0; i < WINDOW; i++) {
        if (window[i].serial && window[i].handle == handle)
            return &window[i];
        oldest = window[i].serial < oldest->serial ? &window[i] : oldest;
    }

    return oldest;
}

void pending_add(Integer handle, uint32_t row) {
    struct pending *slot = window_of(handle);

    spin_lock(&busy);
    if (UNLIKELY(slot->serial))
        slot = search(handle);
    *slot = (struct pending){handle, ++last_serial, row};
    spin_unlock(&busy);
}

uint32_t pending_find(Integer handle, bool finished) {
    struct pending *slot = window_of(handle);
    uint32_t row = 0;

    spin_lock(&busy);
    if (UNLIKELY(!slot->serial || slot->handle != handle))
        slot = search(handle);

    if (LIKELY(slot->serial && slot->handle == handle)) {
        row = slot->row;
        slot->serial = finished ? 0 : slot->serial;
    }

    spin_unlock(&busy);
    return row;
}
