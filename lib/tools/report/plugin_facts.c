/* The table of the facts that outside plug-ins keep about ranks. */
#include "tools/report/plugin_tables.h"

#include "table/declaration.h"

#include <stdlib.h>
#include <string.h>

static const struct sheet_column columns[] = {
    {.key = "name", .heading = "Fact", .type = CELL_TEXT},
    {.key = "value", .heading = "Value", .type = CELL_NAME},
    {.key = "on_ranks", .heading = "Ranks", .type = CELL_RANKS},
};

typedef ARRAY(struct profile_rank_fact) fact_list;

static bool list_facts(fact_list *facts, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    for (uint32_t i = 0; i < profile->rank_facts.count; i++) {
        const struct profile_rank_fact *fact = &profile->rank_facts.items[i];
        if (!summary_has_rank(summary, fact->rank) || modes_show_fact(fact->name) ||
            has_prefix(fact->name, DECLARATION_FACT_PREFIX) ||
            has_prefix(fact->name, FACT_LEFT_OUT_PREFIX))
            continue;

        struct profile_rank_fact *listed = ARRAY_ADD(*facts);
        if (!listed)
            return false;
        *listed = *fact;
    }

    return true;
}

/* A profile's equal strings share one address. */
static int compare_facts(const void *left_item, const void *right_item) {
    const struct profile_rank_fact *left = left_item, *right = right_item;
    if (left->name != right->name)
        return strcmp(left->name, right->name);
    if (left->value != right->value)
        return strverscmp(left->value, right->value);
    return COMPARE(left->rank, right->rank);
}

/* Adds one row for the run of equal facts that begins at `first`, and returns its end. */
static uint32_t add_row(struct sheet *sheet, const fact_list *facts, uint32_t first) {
    const struct profile_rank_fact *items = facts->items;
    struct rank_set ranks = {0};
    uint32_t end = first;
    while (end < facts->count && items[end].name == items[first].name &&
           items[end].value == items[first].value) {
        rank_set_add(&ranks, items[end].rank, items[end].rank);
        end++;
    }

    if (sheet_add_row(sheet)) {
        sheet_add_text(sheet, items[first].name);
        sheet_add_text(sheet, items[first].value);
        sheet_add_ranks(sheet, &ranks);
    }

    sheet->failed |= ranks.failed;
    rank_set_free(&ranks);
    return end;
}

static void fill(struct sheet *sheet, const struct table_request *request) {
    fact_list facts = {0};
    sheet->failed |= !list_facts(&facts, request->summary);
    ARRAY_SORT(facts, compare_facts);

    if (facts.count) {
        sheet_add_columns(sheet, columns, COUNT_OF(columns));
        sheet_begin(sheet, (struct sheet_look){
                               .title = "Facts about ranks", .short_rows = 8, .row_noun = "fact"});
    }

    for (uint32_t next = 0; next < facts.count;)
        next = add_row(sheet, &facts, next);
    free(facts.items);
}

const struct report_table plugin_facts_table = {.name = "facts", .json_key = "facts", .fill = fill};
