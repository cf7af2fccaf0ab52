#include "summary/outline.h"

#include "profile/stacks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const outline_sort_names[SORT_KINDS] = {
    [SORT_VISIT] = "visit", [SORT_TIME] = "time",           [SORT_SELF] = "self",
    [SORT_MAX] = "max",     [SORT_IMBALANCE] = "imbalance", [SORT_CALLS] = "calls",
    [SORT_BYTES] = "bytes", [SORT_NAME] = "name",
};

struct row {
    uint32_t node, parent;
    uint32_t visit;   /* Its place in the parents-first walk. */
    const char *name; /* Only when sorting by it. */
    double key;
    double weight, share; /* The largest at or under it, so that no parent is cut first. */
    bool in_view;         /* The rank in view entered it, or something under it. */
    bool first;           /* It comes before its other siblings, whatever their keys. */
};

static double key_of(const struct summary *summary, uint32_t node,
                     const struct outline_options *options) {
    if (options->key) {
        profile_number key = options->key(options->key_context, node);
        return isnan(key) ? -INFINITY : (double)key;
    }

    struct spread time = summary_spread(summary, node, summary->time_metric);
    const struct traffic *traffic = traffic_at(&summary->traffic, node);
    profile_number keys[SORT_KINDS] = {
        [SORT_TIME] = time.avg,
        [SORT_SELF] = summary_spread(summary, node, summary->self_metric).avg,
        [SORT_MAX] = time.max,
        [SORT_IMBALANCE] = time.max - time.avg,
        [SORT_CALLS] = summary_spread(summary, node, summary->calls_metric).sum,
        [SORT_BYTES] = traffic_sent(traffic) + traffic_received(traffic) +
                       traffic->values[FILE_BYTES_WRITTEN] + traffic->values[FILE_BYTES_READ],
    };
    return (double)spread_or_zero(keys[options->sort]);
}

/* Fills `rows` in walking order, and `places` with each node's index there. */
static uint32_t gather(struct row *rows, uint32_t *places, const struct summary *summary,
                       uint32_t top, const struct outline_options *options) {
    const struct profile *profile = summary->profile;
    enum outline_sort sort = options->sort;
    bool is_quantity = options->key || (sort != SORT_VISIT && sort != SORT_NAME);
    uint32_t count = 0;

    for (uint32_t node = profile_walk(profile, top, top); node != PROFILE_NONE;
         node = profile_walk(profile, top, node), count++) {
        struct row *row = &rows[count];
        bool is_code = stacks_is_code(&profile->nodes.items[node]);
        places[node] = count;
        *row = (struct row){
            .node = node,
            .parent = profile->nodes.items[node].parent,
            .visit = count,
            .name = sort == SORT_NAME ? profile->nodes.items[node].name : "",
            .key = key_of(summary, node, options),
            .share = (double)spread_or_zero(summary_share(summary, node)),
            /* In the call tree, sampled frames have no measured time to show. */
            .in_view = (summary->rank == PROFILE_NONE || summary_entered(summary, node)) &&
                       !(is_code && !profile_find_cell(profile, node, summary->time_metric)),
            .first = options->code_first && (is_code || profile_is_mpi(profile, node)),
        };
        row->weight = is_quantity ? row->key : row->share;
    }

    /* Children come after their parents, so going backwards passes values up. */
    for (uint32_t i = count; i-- > 0;) {
        if (rows[i].parent == top)
            continue;

        struct row *parent = &rows[places[rows[i].parent]];
        parent->weight = fmax(parent->weight, rows[i].weight);
        parent->share = fmax(parent->share, rows[i].share);
        parent->in_view |= rows[i].in_view;
    }

    return count;
}

static int compare_weights(const void *left_item, const void *right_item) {
    const struct row *left = left_item, *right = right_item;
    return left->weight != right->weight ? COMPARE(right->weight, left->weight)
                                         : COMPARE(left->visit, right->visit);
}

static int compare_siblings(const void *left_item, const void *right_item) {
    const struct row *left = left_item, *right = right_item;
    if (left->parent != right->parent)
        return COMPARE(left->parent, right->parent);
    if (left->first != right->first)
        return COMPARE(right->first, left->first);
    if (left->key != right->key)
        return COMPARE(right->key, left->key);

    int by_name = strcmp(left->name, right->name);
    return by_name ? by_name : COMPARE(left->visit, right->visit);
}

/* Moves the rows to keep to the front, and returns how many they are. */
static uint32_t cut(struct outline *outline, struct row *rows, uint32_t count,
                    const struct profile *profile, uint32_t top,
                    const struct outline_options *options) {
    uint32_t kept = 0, in_view = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t depth = profile->nodes.items[rows[i].node].depth - profile->nodes.items[top].depth;
        in_view += rows[i].in_view;
        if (rows[i].in_view && (!options->depth || depth <= options->depth) &&
            rows[i].share >= options->min_share)
            rows[kept++] = rows[i];
    }

    if (options->rows && kept > options->rows) {
        array_sort(rows, kept, sizeof *rows, compare_weights);
        kept = options->rows;
    }

    outline->cut = in_view - kept;
    return kept;
}

/* `rows` are sorted by parent. `first_child` and `stack` are room for one entry a node. */
static bool walk(struct outline *outline, const struct row *rows, uint32_t count, uint32_t top,
                 uint32_t *first_child, uint32_t *stack, bool with_weights) {
    for (uint32_t i = count; i-- > 0;)
        first_child[rows[i].parent] = i;

    uint32_t height = 0;
    if (first_child[top] != PROFILE_NONE)
        stack[height++] = first_child[top];

    while (height) {
        uint32_t at = stack[--height];
        uint32_t *node = ARRAY_ADD(outline->nodes);
        double *weight = with_weights ? ARRAY_ADD(outline->weights) : NULL;
        if (!node || (with_weights && !weight))
            return false;

        *node = rows[at].node;
        if (weight)
            *weight = rows[at].weight;

        if (at + 1 < count && rows[at + 1].parent == rows[at].parent)
            stack[height++] = at + 1;
        if (first_child[*node] != PROFILE_NONE)
            stack[height++] = first_child[*node];
    }

    return true;
}

bool outline_build(struct outline *outline, const struct summary *summary, uint32_t top,
                   const struct outline_options *options) {
    *outline = (struct outline){0};
    if (top == PROFILE_NONE)
        return true;

    size_t nodes = summary->profile->nodes.count;
    struct row *rows = calloc(nodes, sizeof *rows);
    uint32_t *by_node = calloc(nodes, sizeof *by_node), *stack = calloc(nodes, sizeof *stack);
    bool done = rows && by_node && stack;
    if (done) {
        uint32_t count = gather(rows, by_node, summary, top, options);
        count = cut(outline, rows, count, summary->profile, top, options);
        array_sort(rows, count, sizeof *rows, compare_siblings);

        for (size_t node = 0; node < nodes; node++)
            by_node[node] = PROFILE_NONE;
        done = walk(outline, rows, count, top, by_node, stack, options->rows != 0);
    }

    free(rows);
    free(by_node);
    free(stack);
    return done;
}

void outline_free(struct outline *outline) {
    free(outline->nodes.items);
    free(outline->weights.items);
    *outline = (struct outline){0};
}
