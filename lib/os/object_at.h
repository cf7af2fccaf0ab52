/* Finds the loaded object that holds an address. Safe in a signal handler: it takes no lock. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct loaded_object {
    const struct link_map *map;
    const void *start;       /* Where its ELF header lies. */
    const void *frame_index; /* Its .eh_frame_hdr, or NULL. */
};

/* May change errno. */
bool object_at(uintptr_t address, struct loaded_object *object);
