/* Texts that modes keep about single ranks. */
#include "profile/packed.h"
#include "profile/shares.h"

#include <stdlib.h>
#include <string.h>

static struct profile_rank_fact *find(const struct profile *profile, uint32_t rank,
                                      const char *name) {
    uint64_t key = hash_string(rank, name);
    for (uint32_t cursor = 0, i;
         (i = map_next(&profile->rank_fact_index, key, &cursor)) != MAP_NONE;) {
        struct profile_rank_fact *fact = &profile->rank_facts.items[i];
        if (fact->rank == rank && strcmp(fact->name, name) == 0)
            return fact;
    }
    return NULL;
}

const char *profile_rank_fact(const struct profile *profile, uint32_t rank, const char *name) {
    const struct profile_rank_fact *fact = find(profile, rank, name);
    return fact ? fact->value : NULL;
}

/* The strings are the profile's own already. */
static void store(struct profile *profile, struct profile_rank_fact given) {
    struct profile_rank_fact *fact = find(profile, given.rank, given.name);
    if (!fact && (fact = ARRAY_ADD(profile->rank_facts)))
        profile->failed |= !map_add(&profile->rank_fact_index, hash_string(given.rank, given.name),
                                    profile->rank_facts.count - 1);
    if (fact)
        *fact = given;
    else
        profile->failed = true;
    shares_notice_fact(profile, &given);
}

void profile_set_rank_fact(struct profile *profile, uint32_t rank, const char *name,
                           const char *value) {
    name = profile_string(profile, name);
    store(profile, (struct profile_rank_fact){rank, name, profile_string(profile, value)});
}

/* Most ranks have the same few texts, so each is copied once. */
static const char *adopt(struct profile *into, struct map *adopted, const char *string) {
    uint32_t known = map_find(adopted, (uintptr_t)string);
    if (known != MAP_NONE)
        return into->rank_facts.items[known].value;
    return profile_string(into, string);
}

void profile_merge_rank_facts(struct profile *into, const struct profile *from) {
    struct map adopted = {0};
    for (uint32_t i = 0; i < from->rank_facts.count && !into->failed; i++) {
        const struct profile_rank_fact *fact = &from->rank_facts.items[i];
        uint32_t place = into->rank_facts.count;
        store(into, (struct profile_rank_fact){fact->rank, profile_string(into, fact->name),
                                               adopt(into, &adopted, fact->value)});
        if (into->rank_facts.count > place &&
            map_find(&adopted, (uintptr_t)fact->value) == MAP_NONE)
            into->failed |= !map_add(&adopted, (uintptr_t)fact->value, place);
    }
    map_free(&adopted);
}

static int compare_facts(const void *left, const void *right) {
    const struct profile_rank_fact *a = left, *b = right;
    return a->name != b->name     ? strcmp(a->name, b->name)
           : a->value != b->value ? strcmp(a->value, b->value)
                                  : COMPARE(a->rank, b->rank);
}

void packed_write_rank_facts(struct text *text, const struct profile *profile) {
    uint32_t count = profile->rank_facts.count;
    struct profile_rank_fact *sorted = count ? malloc(count * sizeof *sorted) : NULL;
    text->failed |= count && !sorted;
    if (!sorted)
        return;
    memcpy(sorted, profile->rank_facts.items, count * sizeof *sorted);
    array_sort(sorted, count, sizeof *sorted, compare_facts);
    for (uint32_t i = 0; i < count; i++) {
        if (!i || sorted[i].name != sorted[i - 1].name || sorted[i].value != sorted[i - 1].value) {
            packed_row(text, "fact");
            packed_string(text, sorted[i].name);
            packed_string(text, sorted[i].value);
        }
        packed_integer(text, sorted[i].rank);
    }
    free(sorted);
}

void packed_read_rank_facts(struct profile *profile, struct packed_reader *reader) {
    enum { NAME_LIMIT_BYTES = 256 };
    struct profile_rank_fact fact;
    fact.name = profile_string(profile, packed_read_string(reader));
    fact.value = profile_string(profile, packed_read_string(reader));
    reader->damaged |= strlen(fact.name) > NAME_LIMIT_BYTES;
    while (reader->fields && !reader->damaged) {
        fact.rank = (uint32_t)packed_read_integer(reader, profile->size - 1);
        store(profile, fact);
    }
}
