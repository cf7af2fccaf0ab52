#include "modes/python/job/library_lines.h"

enum { SLOT_COUNT = 2048 };

/* The key is stored mixed with the code, so a slot that two threads wrote at once fits no key. */
static struct slot { uint64_t code, check; } slots[SLOT_COUNT];

static bool is_library_function(const struct python_place *place) {
    /* A module's top level is freed once it has run, and so is a <listcomp> in it. */
    if (*place->function == '<')
        return false;

    return has_prefix(place->file, "<frozen ") || strstr(place->file, "-packages/") ||
           strstr(place->file, "/lib/python3") || strstr(place->file, "/lib64/python3");
}

void library_lines_add(uint64_t key, const struct python_place *place, uint64_t code) {
    if (!is_library_function(place))
        return;

    struct slot *slot = &slots[key % SLOT_COUNT];
    SHARED_STORE(slot->code, code);
    SHARED_STORE(slot->check, key ^ code);
}

bool library_lines_find(uint64_t key, uint64_t *code) {
    const struct slot *slot = &slots[key % SLOT_COUNT];
    *code = SHARED_LOAD(slot->code);
    return key && (SHARED_LOAD(slot->check) ^ *code) == key;
}
