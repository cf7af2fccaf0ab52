#include "modes/groups/report/communicators.h"

#include "modes/groups/communicator_table.h"
#include "profile/stacks.h"
#include "profile/user_code.h"
#include "table/function_name.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FUNCTION_WIDTH = 28,
    /* A rank in more communicators than this from one place is taken to have made them in a loop.
     */
    MOST_WITHOUT_LOOP = 4,
};

/* One row of the stored table. */
struct row {
    uint32_t node;
    uint32_t joined; /* The row that it is shown with; itself at first. */
    uint64_t key;
    struct listed_communicator fields; /* Without its members and uses. */
};

struct listing {
    const struct summary *summary;
    struct communicators *communicators;
    ARRAY(struct row) rows;
};

static const struct profile_cell *cell_of(const struct listing *listing, uint32_t node,
                                          const char *metric) {
    const struct profile *profile = listing->summary->profile;
    return profile_find_cell(profile, node, profile_find_metric(profile, metric));
}

static const char *next_field(char **rest) { return *rest ? strsep(rest, "\t") : ""; }

static void read_row(struct listing *listing, uint32_t node) {
    const char *name = listing->summary->profile->nodes.items[node].name;
    char *rest = arena_copy(&listing->communicators->strings, name);
    struct row *row = rest ? ARRAY_ADD(listing->rows) : NULL;
    listing->communicators->failed |= !row;
    if (!row)
        return;

    *row = (struct row){.node = node, .joined = listing->rows.count - 1};
    if (strchr(name, '\t')) { /* PROFILE_OTHERS has only a name. */
        row->key = strtoull(next_field(&rest), NULL, 16);
        row->fields.size = (uint32_t)strtoul(next_field(&rest), NULL, 10);
    }

    row->fields.name = next_field(&rest);
    row->fields.call = next_field(&rest);
    row->fields.function = next_field(&rest);
    row->fields.location = next_field(&rest);

    const struct profile_cell *made = cell_of(listing, node, METRIC_MADE);
    row->fields.made = made ? spread_count(made->max) : 0;
    row->fields.member_count =
        spread_of_cell(cell_of(listing, node, METRIC_MEMBER), PROFILE_NONE).ranks;
}

/* The distance between the members, if their statistics are those of evenly spaced ranks; else 0.
 */
static uint32_t even_spacing(const struct profile_cell *cell, uint32_t job_size) {
    profile_number count = cell->ranks, step = (cell->max - cell->min) / fmaxl(1, count - 1);
    profile_number deviation = step * step * count * (count * count - 1) / 12;
    if (!profile_is_whole(cell->min) || !(cell->max < job_size) || !profile_is_whole(step))
        return 0;
    if (cell->ranks == 1)
        return 1;

    bool is_even = cell->sum == count * (cell->min + cell->max) / 2 &&
                   fabsl(cell->deviation - deviation) <= 1e-9L * deviation;
    return is_even ? (uint32_t)step : 0;
}

/* The members of some rows, in any order and perhaps several times. */
struct member_list {
    ARRAY(uint32_t) ranks;
    uint64_t memberships; /* Also of rows whose members are not known. */
    bool failed;
};

static void add_member(struct member_list *list, uint32_t rank) {
    uint32_t *slot = ARRAY_ADD(list->ranks);
    list->failed |= !slot;
    if (slot)
        *slot = rank;
}

static void add_members(struct member_list *list, const struct listing *listing,
                        const struct row *row) {
    const struct profile_cell *cell = cell_of(listing, row->node, METRIC_MEMBER);
    if (!row->fields.member_count)
        return;

    list->memberships += cell->ranks;

    for (uint32_t i = 0; i < profile_cell_entries(cell); i++)
        add_member(list, profile_cell_entry(cell, i).rank);

    uint32_t step =
        profile_cell_entries(cell) ? 0 : even_spacing(cell, listing->summary->profile->size);
    for (uint32_t i = 0; step && i < cell->ranks; i++)
        add_member(list, (uint32_t)cell->min + i * step);
}

static int compare_ranks(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Sets the members and their count, for these rows together. Returns the sum of the rows' counts.
 */
static uint64_t find_members(const struct listing *listing, const struct row *rows, uint32_t count,
                             struct listed_communicator *found) {
    struct member_list list = {0};
    for (uint32_t i = 0; i < count; i++)
        add_members(&list, listing, &rows[i]);

    if (count > 1) /* One row's are in order. */
        ARRAY_SORT(list.ranks, compare_ranks);
    bool is_known = list.ranks.count == list.memberships;
    for (uint32_t i = 0; is_known && i < list.ranks.count; i++)
        rank_set_add(&found->members, list.ranks.items[i], list.ranks.items[i]);

    found->member_count = found->members.count;
    if (!is_known)
        found->member_count = (uint32_t)fminl(list.memberships, listing->summary->profile->size);

    listing->communicators->failed |= list.failed || found->members.failed;
    free(list.ranks.items);
    return list.memberships;
}

static int compare_places(const struct listed_communicator *left,
                          const struct listed_communicator *right) {
    int order = strcmp(left->location, right->location);
    if (!order)
        order = strcmp(left->function, right->function);
    return order ? order : strcmp(left->call, right->call);
}

static int compare_by_place_and_name(const void *left_item, const void *right_item) {
    const struct row *left = left_item, *right = right_item;
    int order = compare_places(&left->fields, &right->fields);
    if (!order)
        order = strcmp(left->fields.name, right->fields.name);
    return order ? order : COMPARE(left->node, right->node);
}

static uint32_t first_of(struct listing *listing, uint32_t row) {
    struct row *rows = listing->rows.items;
    while (rows[row].joined != row)
        row = rows[row].joined = rows[rows[row].joined].joined;
    return row;
}

static void join(struct listing *listing, uint32_t one, uint32_t other) {
    listing->rows.items[first_of(listing, other)].joined = first_of(listing, one);
}

static bool were_made_in_loop(const struct listing *listing, const struct row *rows,
                              uint32_t count) {
    struct listed_communicator together = {0};
    uint64_t memberships = find_members(listing, rows, count, &together);
    rank_set_free(&together.members);

    bool repeats = false;
    for (uint32_t i = 0; i < count; i++)
        repeats |= rows[i].fields.made > 1;
    return memberships > (uint64_t)together.member_count * (repeats ? 1 : MOST_WITHOUT_LOOP);
}

/* For the rows from `first` to before `end`, which are one place's. */
static void join_loops(struct listing *listing, uint32_t first, uint32_t end) {
    struct row *rows = listing->rows.items;
    bool has_too_many = false; /* A rank ran out of rows for this place. */
    for (uint32_t i = first; i < end; i++)
        has_too_many |= !rows[i].fields.size && *rows[i].fields.call;

    for (uint32_t i = first; has_too_many && i < end; i++)
        rows[i].fields.name = "";

    for (uint32_t from = first, to = first; from < end; from = to) {
        while (to < end && strcmp(rows[to].fields.name, rows[from].fields.name) == 0)
            to++;

        bool is_loop =
            has_too_many || (to > from + 1 && were_made_in_loop(listing, &rows[from], to - from));
        for (uint32_t i = from + 1; is_loop && i < to; i++)
            join(listing, from, i);
    }
}

static void join_equal_keys(struct listing *listing) {
    struct map by_key = {0};
    for (uint32_t i = 0; i < listing->rows.count; i++) {
        uint64_t key = listing->rows.items[i].key;
        uint32_t earlier = map_find(&by_key, key);
        if (earlier != MAP_NONE)
            join(listing, earlier, i);
        else if (key)
            listing->communicators->failed |= !map_add(&by_key, key, i);
    }

    map_free(&by_key);
}

/* Among those that are joined, a row with a name comes first, and then the lowest rank's. */
static int compare_joined(const void *left_item, const void *right_item) {
    const struct row *left = left_item, *right = right_item;
    if (left->joined != right->joined)
        return COMPARE(left->joined, right->joined);
    if (!*left->fields.name != !*right->fields.name)
        return COMPARE(!*left->fields.name, !*right->fields.name);
    return COMPARE(left->node, right->node);
}

/* Leaves the rows that are shown together side by side. */
static void join_rows(struct listing *listing) {
    struct row *rows = listing->rows.items;
    uint32_t count = listing->rows.count;

    ARRAY_SORT(listing->rows, compare_by_place_and_name);
    for (uint32_t i = 0; i < count; i++)
        rows[i].joined = i;

    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_places(&rows[first].fields, &rows[end].fields) == 0)
            end++;
        join_loops(listing, first, end);
    }

    join_equal_keys(listing);
    for (uint32_t i = 0; i < count; i++)
        rows[i].joined = first_of(listing, i);
    ARRAY_SORT(listing->rows, compare_joined);
}

static void add_use(struct communicator_use *use, const struct summary *summary, uint32_t node) {
    use->ns += summary_total(summary, node, METRIC_TIME);
    use->calls += summary_total(summary, node, METRIC_CALLS);
    use->bytes_sent += summary_total(summary, node, METRIC_SITE_SENT);
    use->bytes_received += summary_total(summary, node, METRIC_SITE_RECEIVED);
}

/* NULL when memory runs out. */
static struct communicator_use *use_of(struct listed_communicator *listed, const char *function) {
    for (uint32_t i = 0; i < listed->functions.count; i++) {
        if (listed->functions.items[i].function == function) /* A profile's own strings. */
            return &listed->functions.items[i];
    }

    struct communicator_use *use = ARRAY_ADD(listed->functions);
    if (use)
        use->function = function;
    return use;
}

static void add_functions(struct listing *listing, struct listed_communicator *listed,
                          uint32_t row) {
    const struct summary *summary = listing->summary;
    const struct profile_node *nodes = summary->profile->nodes.items;

    for (uint32_t node = nodes[row].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling) {
        if (!summary_entered(summary, node))
            continue;

        struct communicator_use *use = use_of(listed, nodes[node].name);
        listing->communicators->failed |= !use;
        if (use)
            add_use(use, summary, node);
        add_use(&listed->total, summary, node);
    }

    if (nodes[row].first_child == PROFILE_NONE) /* PROFILE_OTHERS may have only a time. */
        add_use(&listed->total, summary, row);
}

static int compare_uses(const void *left_item, const void *right_item) {
    const struct communicator_use *left = left_item, *right = right_item;
    return left->ns != right->ns ? COMPARE(right->ns, left->ns)
                                 : strcmp(left->function, right->function);
}

static void free_listed(struct listed_communicator *listed) {
    rank_set_free(&listed->members);
    free(listed->functions.items);
}

static bool is_worth_listing(const struct summary *summary,
                             const struct listed_communicator *listed) {
    if (listed->functions.count || listed->total.ns > 0)
        return true;

    /* One that was never used matters only if the program made it. */
    return *listed->call &&
           (summary->rank == PROFILE_NONE || rank_set_has(&listed->members, summary->rank));
}

static void add_listed(struct listing *listing, const struct row *rows, uint32_t count) {
    const struct summary *summary = listing->summary;
    struct listed_communicator listed = rows[0].fields;
    bool overlap = find_members(listing, rows, count, &listed) > listed.member_count;
    uint64_t made_by_all = 0;

    for (uint32_t i = 0; i < count; i++) {
        struct spread time = summary_measured(summary, rows[i].node, summary->time_metric);
        listed.most_ns = fmaxl(listed.most_ns, time.max);
        made_by_all += rows[i].fields.made * rows[i].fields.member_count;
        if (rows[i].fields.size != listed.size)
            listed.size = 0;
        add_functions(listing, &listed, rows[i].node);
    }

    if (listed.member_count)
        listed.made = (made_by_all + listed.member_count - 1) / listed.member_count;
    if (overlap)
        listed.most_ns = NAN;
    ARRAY_SORT(listed.functions, compare_uses);

    bool is_wanted = is_worth_listing(summary, &listed);
    struct listed_communicator *slot = is_wanted ? ARRAY_ADD(listing->communicators->all) : NULL;
    listing->communicators->failed |= is_wanted && !slot;
    if (slot)
        *slot = listed;
    else
        free_listed(&listed);
}

static int compare_costs(const void *left_item, const void *right_item) {
    const struct listed_communicator *left = left_item, *right = right_item;
    return left->total.ns != right->total.ns ? COMPARE(right->total.ns, left->total.ns)
                                             : compare_places(left, right);
}

void communicators_list(struct communicators *communicators, const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t table = profile_find_table(summary->profile, TABLE_COMMUNICATORS);
    struct listing listing = {.summary = summary, .communicators = communicators};

    *communicators = (struct communicators){0};
    if (table == PROFILE_NONE)
        return;

    for (uint32_t node = nodes[table].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling)
        read_row(&listing, node);
    join_rows(&listing);

    const struct row *rows = listing.rows.items;
    for (uint32_t first = 0, end = 0; first < listing.rows.count; first = end) {
        while (end < listing.rows.count && rows[end].joined == rows[first].joined)
            end++;
        add_listed(&listing, &rows[first], end - first);
    }

    ARRAY_SORT(communicators->all, compare_costs);
    free(listing.rows.items);
}

void communicators_free(struct communicators *communicators) {
    for (uint32_t i = 0; i < communicators->all.count; i++)
        free_listed(&communicators->all.items[i]);

    free(communicators->all.items);
    arena_free(&communicators->strings);
}

void communicator_add_name(struct text *text, const struct listed_communicator *communicator,
                           bool whole) {
    if (*communicator->name || !*communicator->call) {
        text_add(text, *communicator->name ? communicator->name : "(unnamed)");
        return;
    }

    text_add(text, whole ? communicator->call : skip_prefix(communicator->call, "MPI_"));
    if (*communicator->function) {
        text_add(text, " in ");
        function_name_add(text, communicator->function, whole ? SIZE_MAX : FUNCTION_WIDTH);
    }

    if (code_has_line(communicator->location))
        text_printf(text, " (%s)", basename(communicator->location));
}
