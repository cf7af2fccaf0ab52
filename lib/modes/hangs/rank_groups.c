#include "modes/hangs/rank_groups.h"

#include "table/units.h"

#include <stdlib.h>

uint32_t rank_groups_find(struct rank_groups *groups, const char *text, uint32_t example) {
    uint64_t key = hash_string(0, text);
    uint32_t number = map_find(&groups->index, key);
    if (number != MAP_NONE)
        return number;

    const char *copy = arena_copy(&groups->strings, text);
    struct rank_group *group = copy ? ARRAY_ADD(groups->all) : NULL;
    groups->failed |= !group || !map_add(&groups->index, key, groups->all.count - 1);
    if (!group)
        return MAP_NONE;

    *group = (struct rank_group){.text = copy, .example = example, .shortest_ns = UINT64_MAX};
    return groups->all.count - 1;
}

void rank_groups_add(struct rank_groups *groups, uint32_t group, uint32_t rank, uint64_t ns) {
    if (group == MAP_NONE)
        return;

    struct grouped_rank *member = ARRAY_ADD(groups->members);
    groups->failed |= !member;
    if (member)
        *member = (struct grouped_rank){group, rank};

    struct rank_group *at = &groups->all.items[group];
    if (ns < at->shortest_ns)
        at->shortest_ns = ns;
    if (ns > at->longest_ns)
        at->longest_ns = ns;
}

static int compare_members(const void *left, const void *right) {
    return COMPARE(((const struct grouped_rank *)left)->rank,
                   ((const struct grouped_rank *)right)->rank);
}

static uint32_t lowest_rank(const struct rank_group *group) {
    return group->ranks.count ? group->ranks.ranges.items[0].first : 0;
}

static int compare_groups(const void *left_item, const void *right_item) {
    const struct rank_group *left = left_item, *right = right_item;
    if (left->ranks.count != right->ranks.count)
        return COMPARE(left->ranks.count, right->ranks.count);
    if (lowest_rank(left) != lowest_rank(right))
        return COMPARE(lowest_rank(left), lowest_rank(right));
    return COMPARE(left->example, right->example);
}

void rank_groups_finish(struct rank_groups *groups) {
    ARRAY_SORT(groups->members, compare_members);
    for (uint32_t i = 0; i < groups->members.count; i++) {
        struct grouped_rank member = groups->members.items[i];
        struct rank_set *ranks = &groups->all.items[member.group].ranks;
        rank_set_add(ranks, member.rank, member.rank);
        groups->failed |= ranks->failed;
    }

    ARRAY_SORT(groups->all, compare_groups);
}

void rank_groups_join(const struct rank_groups *groups, uint32_t count, struct rank_set *ranks) {
    for (uint32_t i = 0; i < groups->members.count; i++) {
        uint32_t rank = groups->members.items[i].rank;
        for (uint32_t group = 0; group < count; group++) {
            if (rank_set_has(&groups->all.items[group].ranks, rank))
                rank_set_add(ranks, rank, rank);
        }
    }
}

void rank_groups_free(struct rank_groups *groups) {
    for (uint32_t i = 0; i < groups->all.count; i++)
        rank_set_free(&groups->all.items[i].ranks);

    free(groups->all.items);
    free(groups->members.items);
    map_free(&groups->index);
    arena_free(&groups->strings);
}

void rank_group_add_line(struct text *text, const struct rank_group *group) {
    units_add_rank_words(text, &group->ranks, true);
    text_printf(text, ": %s", group->text);
    if (!group->longest_ns)
        return;

    /* Each rank looks at its own threads only now and then. */
    text_add(text, ", for ");
    if (group->shortest_ns < group->longest_ns / 2) {
        units_add_time(text, group->shortest_ns);
        text_add(text, " to ");
    }
    units_add_time(text, group->longest_ns);
}

void rank_groups_add_rest(struct text *text, const struct rank_groups *groups, uint32_t shown) {
    uint64_t ranks = 0;
    for (uint32_t i = shown; i < groups->all.count; i++)
        ranks += groups->all.items[i].ranks.count;
    if (!ranks)
        return;

    text_add(text, "And ");
    units_add_counted(text, ranks, "rank");
    text_add(text, " in ");
    units_add_counted(text, groups->all.count - shown, "more place");
    text_add_char(text, '\n');
}
