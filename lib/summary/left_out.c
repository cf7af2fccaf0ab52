#include "summary/left_out.h"

/* A profile's equal strings share one address. */
static bool is_listed(const struct left_out *list, const char *name) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->each[i].name == name)
            return true;
    }

    return false;
}

struct left_out left_out_of(const struct profile *profile) {
    struct left_out list = {0};

    for (uint32_t i = 0; i < profile->rank_facts.count && list.count < LEFT_OUT_LIMIT; i++) {
        const struct profile_rank_fact *fact = &profile->rank_facts.items[i];
        const char *name = skip_prefix(fact->name, FACT_LEFT_OUT_PREFIX);
        if (name == fact->name || is_listed(&list, name))
            continue;

        list.each[list.count].name = name;
        list.each[list.count++].reason = fact->value;
    }

    return list;
}
