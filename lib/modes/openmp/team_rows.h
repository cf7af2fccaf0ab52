/* The journal's rows of parallel regions and their barriers. They hang from a thread's roots, and
 * have the tables of profile/teams.h as attributes.
 *
 * A row's name is three codes, in hexadecimal: the region's, the barrier's, and a spare one for the
 * region. Of the first and the last, one is in the body and one in a call that started it. A
 * region's row has calls and ticks like a frame's, but they are no part of the tree's time. */
#pragma once

#include "journal/contents.h"
#include "profile/teams.h"

#include <stdlib.h>
#include <string.h>

struct team_codes {
    uint64_t region, barrier, spare; /* 0 for none, as in a row that stands for many. */
};

static inline bool team_row_is_of(const struct listed_node *row, const char *table) {
    return row->node->record.type == JOURNAL_ROW && strcmp(row->attribute, table) == 0;
}

static inline bool is_team_row(const struct listed_node *row) {
    return team_row_is_of(row, TABLE_TEAMS) || team_row_is_of(row, TABLE_TEAM_BARRIERS);
}

static inline struct team_codes team_row_codes(const struct listed_node *row) {
    char *rest;
    uint64_t region = strtoull(row->node->name, &rest, 16);
    uint64_t barrier = strtoull(rest, &rest, 16);
    return (struct team_codes){region, barrier, strtoull(rest, NULL, 16)};
}
