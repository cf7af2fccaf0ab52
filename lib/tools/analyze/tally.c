#include "tools/analyze/tally.h"

#include <stdlib.h>

uint32_t tally_add(struct tally *tally, uint32_t major, uint32_t minor, uint64_t ns) {
    uint64_t key = (uint64_t)major << 32 | minor;
    uint32_t index = map_find(&tally->index, key);
    if (index == MAP_NONE) {
        index = tally->entries.count;
        struct tally_entry *added = ARRAY_ADD(tally->entries);
        tally->failed |= !added || !map_add(&tally->index, key, index);
        if (!added)
            return 0;
        *added = (struct tally_entry){.major = major, .minor = minor};
    }

    tally->entries.items[index].ns += ns;
    tally->entries.items[index].count++;
    return index;
}

struct tally_entry *tally_longest(const struct tally *tally, uint32_t majors) {
    struct tally_entry *longest =
        tally->failed ? NULL : calloc((size_t)majors + 1, sizeof *longest);
    for (uint32_t i = 0; longest && i < tally->entries.count; i++) {
        const struct tally_entry *entry = &tally->entries.items[i];
        if (entry->major < majors && entry->ns > longest[entry->major].ns)
            longest[entry->major] = *entry;
    }

    return longest;
}

void tally_free(struct tally *tally) {
    free(tally->entries.items);
    map_free(&tally->index);
    *tally = (struct tally){0};
}
