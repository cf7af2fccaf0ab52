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

/* Most ranks have the same few texts, so the work is done once for each group of equal facts. */
struct link {
    uint32_t next; /* In the group; 0 at its end. */
    uint32_t last; /* At a group's first fact, its last; else PROFILE_NONE. */
};

/* A link for each fact, which the caller frees; or NULL. */
static struct link *group_facts(const struct profile *profile) {
    const struct profile_rank_fact *facts = profile->rank_facts.items;
    uint32_t count = profile->rank_facts.count;
    struct link *links = calloc(count + 1, sizeof *links);
    struct map seen = {0};
    bool done = links != NULL;

    for (uint32_t i = 0; done && i < count; i++) {
        /* With the same name and key, the values are the same. */
        uint64_t key = (uintptr_t)facts[i].name * HASH_MULTIPLIER + (uintptr_t)facts[i].value;
        uint32_t cursor = 0, first;

        while ((first = map_next(&seen, key, &cursor)) != MAP_NONE &&
               facts[first].name != facts[i].name) {
        }

        if (first == MAP_NONE)
            done = map_add(&seen, key, first = i);
        else
            links[links[first].last].next = i;

        links[i].last = PROFILE_NONE;
        links[first].last = i;
    }

    map_free(&seen);
    if (!done)
        free(links);
    return done ? links : NULL;
}

/* Long texts stop at half of the budget, so that they cannot crowd out CPU lists. */
static bool admit(struct profile *profile, const struct profile_rank_fact *fact) {
    enum { ROW_BYTES = 32, SHORT_BYTES = 128 };
    uint64_t key = hash_string(hash_string(0, fact->name), fact->value),
             bytes = ROW_BYTES + strlen(fact->name) + strlen(fact->value);
    if (map_find(&profile->merged_texts, key) != MAP_NONE || strcmp(fact->name, FACT_RECIPE) == 0)
        return true;
    if (profile->fact_bytes + bytes > PROFILE_FACT_BYTES / (bytes > SHORT_BYTES ? 2 : 1))
        return false;

    profile->fact_bytes += bytes;
    profile->failed |= !map_add(&profile->merged_texts, key, 0);
    return true;
}

void profile_merge_rank_facts(struct profile *into, const struct profile *from) {
    struct link *links = group_facts(from);
    bool any_left_out = false;
    into->failed |= !links;

    for (uint32_t first = 0; links && first < from->rank_facts.count; first++) {
        struct profile_rank_fact fact = from->rank_facts.items[first];
        if (links[first].last == PROFILE_NONE)
            continue;

        if (!admit(into, &fact)) {
            any_left_out = true;
            continue;
        }

        fact.name = profile_string(into, fact.name);
        fact.value = profile_string(into, fact.value);

        uint32_t i = first;
        do {
            fact.rank = from->rank_facts.items[i].rank;
            store(into, fact);
        } while ((i = links[i].next));
    }

    if (any_left_out)
        profile_add_warning(into, &(struct profile_warning){
                                      .text = "ranks differ too much in their settings, CPU lists "
                                              "or other facts, so some ranks' are left out"});

    free(links);
}

void profile_move_rank_facts(struct profile *into, struct profile *from) {
    struct profile_rank_fact *facts = from->rank_facts.items, given = {0}, copy = {0};
    into->rank_facts = from->rank_facts;
    into->rank_fact_index = from->rank_fact_index;
    into->merged_texts = from->merged_texts;
    into->fact_bytes = from->fact_bytes;
    memset(&from->rank_facts, 0, sizeof from->rank_facts);
    from->rank_fact_index = from->merged_texts = (struct map){0};

    for (uint32_t i = 0; i < into->rank_facts.count; i++) {
        if (facts[i].name != given.name || facts[i].value != given.value) {
            given = facts[i];
            copy.name = profile_string(into, given.name);
            copy.value = profile_string(into, given.value);
            shares_notice_fact(into, &copy);
        }

        facts[i].name = copy.name;
        facts[i].value = copy.value;
    }
}

void packed_write_rank_facts(struct text *text, const struct profile *profile) {
    const struct profile_rank_fact *facts = profile->rank_facts.items;
    struct link *links = group_facts(profile);
    text->failed |= !links;

    for (uint32_t first = 0; links && first < profile->rank_facts.count; first++) {
        if (links[first].last == PROFILE_NONE)
            continue;

        packed_row(text, "fact");
        packed_string(text, facts[first].name);
        packed_string(text, facts[first].value);

        uint32_t i = first;
        do
            packed_integer(text, facts[i].rank);
        while ((i = links[i].next));
    }

    free(links);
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
