/* Texts that modes keep about single ranks. */
#include "profile/packed.h"
#include "profile/shares.h"

#include <stdlib.h>
#include <string.h>

/* The index is by pages, so that a loop over a large job's ranks stays within the cache. */
static uint64_t page_key(uint32_t rank, const char *name) {
    return hash_string(rank / FACT_PAGE_RANKS, name);
}

static bool page_has(const struct fact_page *page, uint32_t rank) {
    return rank - page->first_rank < FACT_PAGE_RANKS;
}

static struct fact_page *find_page(const struct profile *profile, uint32_t rank, const char *name) {
    uint64_t key = page_key(rank, name);
    for (uint32_t cursor = 0, i;
         (i = map_next(&profile->fact_page_index, key, &cursor)) != MAP_NONE;) {
        struct fact_page *page = &profile->fact_pages.items[i];
        if (page_has(page, rank) && strcmp(page->name, name) == 0)
            return page;
    }

    return NULL;
}

const char *profile_rank_fact(const struct profile *profile, uint32_t rank, const char *name) {
    const struct fact_page *page = find_page(profile, rank, name);
    uint32_t place = page ? page->places[rank % FACT_PAGE_RANKS] : 0;
    return place ? profile->rank_facts.items[place - 1].value : NULL;
}

static struct fact_page *find_or_add_page(struct profile *profile, uint32_t rank,
                                          const char *own_name) {
    struct fact_page *page = find_page(profile, rank, own_name);
    if (page || !(page = ARRAY_ADD(profile->fact_pages)))
        return page;

    page->name = own_name;
    page->first_rank = rank - rank % FACT_PAGE_RANKS;
    return map_add(&profile->fact_page_index, page_key(rank, own_name),
                   profile->fact_pages.count - 1)
               ? page
               : NULL;
}

/* The strings are the profile's own already. `page` is NULL, or what the call before returned for a
 * fact with the same name and value. */
static struct fact_page *store(struct profile *profile, struct fact_page *page,
                               struct profile_rank_fact given) {
    if (!page)
        shares_notice_fact(profile, &given);
    if (!page || !page_has(page, given.rank))
        page = find_or_add_page(profile, given.rank, given.name);

    uint32_t *place = page ? &page->places[given.rank % FACT_PAGE_RANKS] : NULL;
    if (place && !*place && ARRAY_ADD(profile->rank_facts))
        *place = profile->rank_facts.count;

    if (place && *place)
        profile->rank_facts.items[*place - 1] = given;
    else
        profile->failed = true;
    return page;
}

void profile_set_rank_fact(struct profile *profile, uint32_t rank, const char *name,
                           const char *value) {
    name = profile_string(profile, name);
    store(profile, NULL, (struct profile_rank_fact){rank, name, profile_string(profile, value)});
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

    for (uint32_t i = 0, first = 0; done && i < count; i++) {
        /* With the same name and key, the values are the same. */
        uint64_t key = (uintptr_t)facts[i].name * HASH_MULTIPLIER + (uintptr_t)facts[i].value;
        uint32_t cursor = 0;

        /* Often it is in the group of the fact before. */
        bool goes_on =
            i > 0 && facts[i].name == facts[first].name && facts[i].value == facts[first].value;
        while (!goes_on && (first = map_next(&seen, key, &cursor)) != MAP_NONE &&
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

        struct fact_page *page = NULL;
        uint32_t i = first;
        do {
            fact.rank = from->rank_facts.items[i].rank;
            page = store(into, page, fact);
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
    into->fact_pages = from->fact_pages;
    into->fact_page_index = from->fact_page_index;
    into->merged_texts = from->merged_texts;
    into->fact_bytes = from->fact_bytes;
    memset(&from->rank_facts, 0, sizeof from->rank_facts);
    memset(&from->fact_pages, 0, sizeof from->fact_pages);
    from->fact_page_index = from->merged_texts = (struct map){0};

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

    for (uint32_t i = 0; i < into->fact_pages.count; i++)
        into->fact_pages.items[i].name = profile_string(into, into->fact_pages.items[i].name);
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

    for (struct fact_page *page = NULL; reader->fields && !reader->damaged;) {
        fact.rank = (uint32_t)packed_read_integer(reader, profile->size - 1);
        page = store(profile, page, fact);
    }
}
