#include "profile/cell.h"

#include "profile/compact.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Consecutive ranks with one value need no list, and most counts and sizes are like that. */
static bool is_uniform(const struct profile_cell *cell) {
    return cell->uniform || (cell->ranks == 1 && cell->min_rank != PROFILE_NONE);
}

uint32_t profile_cell_entries(const struct profile_cell *cell) {
    return cell->list || is_uniform(cell) ? cell->ranks : 0;
}

struct rank_value profile_cell_entry(const struct profile_cell *cell, uint32_t index) {
    if (!cell->list)
        return (struct rank_value){cell->min, cell->min_rank + index};
    return list_entry_read(cell->list[index]);
}

profile_number profile_cell_value(const struct profile_cell *cell, uint32_t rank) {
    for (uint32_t low = 0, high = profile_cell_entries(cell); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        struct rank_value entry = profile_cell_entry(cell, middle);
        if (entry.rank == rank)
            return entry.value;

        if (entry.rank < rank)
            low = middle + 1;
        else
            high = middle;
    }

    return NAN;
}

void cell_drop_list(struct profile_cell *cell) {
    free(cell->list);
    cell->list = NULL;
    cell->uniform = false;
}

static bool list_both(struct profile_cell *into, const struct profile_cell *from) {
    struct list_entry *list = into->list;
    size_t room = list_room_for((size_t)into->ranks + from->ranks);
    if (!list || room > list_room_for(into->ranks))
        list = reallocarray(list, room, sizeof *list);
    if (!list)
        return false;

    for (uint32_t i = 0; !into->list && i < into->ranks; i++)
        list[i] = list_entry_make(profile_cell_entry(into, i));

    if (from->list)
        memcpy(list + into->ranks, from->list, from->ranks * sizeof *list);

    for (uint32_t i = 0; !from->list && i < from->ranks; i++)
        list[into->ranks + i] = list_entry_make(profile_cell_entry(from, i));

    into->list = list;
    into->uniform = false;
    return true;
}

static bool stay_uniform(const struct profile_cell *into, const struct profile_cell *from) {
    return is_uniform(from) && (!into->ranks || (is_uniform(into) && into->min == from->min &&
                                                 into->min_rank + into->ranks == from->min_rank));
}

static void merge_lists(struct profile *profile, struct profile_cell *into,
                        const struct profile_cell *from) {
    if (!profile->has_rank_values || profile_cell_entries(into) != into->ranks ||
        profile_cell_entries(from) != from->ranks) {
        cell_drop_list(into);
    } else if (stay_uniform(into, from)) {
        into->uniform = true;
    } else if (!list_both(into, from)) {
        cell_drop_list(into);
        profile->failed = true;
    }
}

/* Ties go to the lowest rank, so the order of merging does not show. */
void cell_merge(struct profile *profile, struct profile_cell *into,
                const struct profile_cell *from) {
    if (!into || !from->ranks)
        return;

    merge_lists(profile, into, from);
    if (!into->ranks || from->min < into->min ||
        (from->min == into->min && from->min_rank < into->min_rank)) {
        into->min = from->min;
        into->min_rank = from->min_rank;
    }

    if (!into->ranks || from->max > into->max ||
        (from->max == into->max && from->max_rank < into->max_rank)) {
        into->max = from->max;
        into->max_rank = from->max_rank;
    }

    if (from->min_rank == PROFILE_NONE && isnan(from->min)) {
        into->min = into->max = NAN;
        into->min_rank = into->max_rank = PROFILE_NONE;
    }

    if (into->ranks) { /* Pairwise, because a sum of squares cancels badly. */
        double gap = (double)(from->sum / from->ranks - into->sum / into->ranks);
        into->deviation +=
            gap * gap * into->ranks * from->ranks / ((double)into->ranks + from->ranks);
    }

    into->deviation += from->deviation;
    into->sum += from->sum;
    into->ranks += from->ranks;
}

/* cell_merge for one value and no list. Copying long doubles would be most of the work. */
static void add_to_statistics(struct profile_cell *cell, uint32_t rank, profile_number value) {
    if (value < cell->min || (value == cell->min && rank < cell->min_rank)) {
        cell->min = value;
        cell->min_rank = rank;
    }

    if (value > cell->max || (value == cell->max && rank < cell->max_rank)) {
        cell->max = value;
        cell->max_rank = rank;
    }

    double ranks = cell->ranks, gap = (double)(value * ranks - cell->sum) / ranks;
    cell->deviation += gap * gap * ranks / (ranks + 1);
    cell->sum += value;
    cell->ranks++;
}

void profile_add_value(struct profile *profile, uint32_t node, uint32_t metric, uint32_t rank,
                       profile_number value) {
    if (!(fabsl(value) <= PROFILE_VALUE_LIMIT))
        return;

    struct profile_cell *cell = profile_cell(profile, node, metric);

    /* As a list would hold it. A double holds all whole numbers up to 2^53. */
    if (value < 0x1p53 || !profile_is_whole(value))
        value = (double)value;

    if (cell && cell->ranks && !profile->has_rank_values && !cell->list && !cell->uniform) {
        add_to_statistics(cell, rank, value);
        return;
    }

    struct profile_cell single = {
        .min = value, .max = value, .sum = value, .ranks = 1, .min_rank = rank, .max_rank = rank};
    cell_merge(profile, cell, &single);
}

static bool list_run(struct profile_cell *cell, uint32_t first_rank, const uint64_t *values,
                     uint32_t count) {
    cell->list = reallocarray(NULL, list_room_for(count), sizeof *cell->list);
    for (uint32_t i = 0; cell->list && i < count; i++)
        cell->list[i] = (struct list_entry){.whole = values[i], .rank = first_rank + i};
    return cell->list != NULL;
}

/* False if the sum passes 64 bits or memory runs out. */
static bool start_with_run(struct profile_cell *cell, uint32_t first_rank, const uint64_t *values,
                           uint32_t count) {
    uint32_t least = 0, most = 0;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        least = values[i] < values[least] ? i : least;
        most = values[i] > values[most] ? i : most;
        if (__builtin_add_overflow(sum, values[i], &sum))
            return false;
    }

    if (least != most && !list_run(cell, first_rank, values, count))
        return false;

    /* From the least value, since a double rounds large ones. */
    double mean = (double)(sum - values[least] * count) / count;
    for (uint32_t i = 0; least != most && i < count; i++) {
        double gap = (double)(values[i] - values[least]) - mean;
        cell->deviation += gap * gap;
    }

    cell->min = values[least];
    cell->max = values[most];
    cell->sum = sum;
    cell->uniform = least == most && count > 1;
    cell->ranks = count;
    cell->min_rank = first_rank + least;
    cell->max_rank = first_rank + most;
    return true;
}

void cell_add_run(struct profile *profile, uint32_t node, uint32_t metric, uint32_t first_rank,
                  const uint64_t *values, uint32_t count) {
    struct profile_cell *cell = profile_cell(profile, node, metric);
    if (cell && !cell->ranks && (profile->has_rank_values || count == 1) &&
        start_with_run(cell, first_rank, values, count))
        return;
    for (uint32_t i = 0; i < count; i++)
        profile_add_value(profile, node, metric, first_rank + i, values[i]);
}

static int compare_ranks(const void *left, const void *right) {
    const struct list_entry *a = left, *b = right;
    return COMPARE(a->rank, b->rank);
}

void cell_sort_list(struct profile_cell *cell) {
    for (uint32_t i = 1; cell->list && i < cell->ranks; i++) {
        if (cell->list[i].rank < cell->list[i - 1].rank) {
            qsort(cell->list, cell->ranks, sizeof *cell->list, compare_ranks);
            return;
        }
    }
}

/* Where the metric's cell is or belongs. */
static inline uint32_t place_of(const struct profile_node *node, uint32_t metric) {
    enum { FEW = 8 };
    uint32_t low = 0, high = node->cells.count;

    /* Most nodes have the first few metrics, and gain the others in order. */
    if (metric < high && node->cells.items[metric].metric == metric)
        return metric;
    if (!high || node->cells.items[high - 1].metric < metric)
        return high;

    while (high - low > FEW) {
        uint32_t middle = low + (high - low) / 2;
        if (node->cells.items[middle].metric < metric)
            low = middle + 1;
        else
            high = middle;
    }

    while (low < high && node->cells.items[low].metric < metric)
        low++;
    return low;
}

const struct profile_cell *profile_find_cell(const struct profile *profile, uint32_t node,
                                             uint32_t metric) {
    if (node == PROFILE_NONE)
        return NULL;

    const struct profile_node *owner = profile_expand(profile, node);
    uint32_t place = place_of(owner, metric);
    return place < owner->cells.count && owner->cells.items[place].metric == metric
               ? &owner->cells.items[place]
               : NULL;
}

/* Nearly every node has calls and two times. Then it grows one cell at a time while that is cheap,
 * because spare room in each node would add a third to the profile. */
static size_t cell_room_for(size_t cells) {
    enum { LEAST = 3, MOST_BY_ONE = 64 };
    if (cells > MOST_BY_ONE)
        return list_room_for(cells);
    return cells > LEAST ? cells : LEAST;
}

bool cells_reserve(struct profile *profile, uint32_t node, size_t count) {
    struct profile_node *owner = profile_expand(profile, node);
    if (count <= owner->cells.room)
        return true;
    if (!owner->cells.room)
        compact_note_expanded(profile, node);

    struct profile_cell *cells = reallocarray(owner->cells.items, count, sizeof *cells);
    if (!cells) {
        profile->failed = true;
        return false;
    }

    owner->cells.items = cells;
    owner->cells.room = (uint32_t)count;
    return true;
}

struct profile_cell *profile_cell(struct profile *profile, uint32_t node, uint32_t metric) {
    if (node == PROFILE_NONE || metric == PROFILE_NONE)
        return NULL;

    struct profile_node *owner = profile_expand(profile, node);
    uint32_t count = owner->cells.count, place = place_of(owner, metric);
    if (place < count && owner->cells.items[place].metric == metric)
        return &owner->cells.items[place];
    if (count == owner->cells.room &&
        !cells_reserve(profile, node, cell_room_for((size_t)count + 1)))
        return NULL;

    struct profile_cell *cells = owner->cells.items;
    if (place < count)
        memmove(&cells[place + 1], &cells[place], (count - place) * sizeof *cells);
    owner->cells.count++;
    cells[place] =
        (struct profile_cell){.metric = metric, .min_rank = PROFILE_NONE, .max_rank = PROFILE_NONE};
    return &cells[place];
}
