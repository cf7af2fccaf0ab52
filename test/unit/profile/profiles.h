/* Ways to compare profiles, and to pass them through text. */
#pragma once

#include "unit.h"

#include "cali/cali.h"

#include <math.h>

static inline struct profile *read_text(const char *text) {
    struct error error;
    struct profile *profile = cali_read(text, strlen(text), &error);
    if (!profile)
        print_error("%s\n", error.text);
    assert_that(profile);
    return profile;
}

static inline struct profile *read_back(const struct profile *profile, bool bare) {
    struct text text = {0};
    (bare ? cali_write_bare : cali_write)(profile, &text);
    assert_false(text.failed);
    struct profile *copy = read_text(text_string(&text));
    text_free(&text);
    return copy;
}

static inline const struct profile_cell *cell_named(const struct profile *profile, uint32_t node,
                                                    const char *metric) {
    return profile_find_cell(profile, node, profile_find_metric(profile, metric));
}

static inline void assert_close(long double value, long double expected) {
    if (!(fabsl(value - expected) <= 1e-9L * fabsl(expected)))
        fail_msg("%Lg is not %Lg", value, expected);
}

static inline void assert_same_cell(const struct profile_cell *a, const struct profile_cell *b) {
    assert_that(b && a->ranks == b->ranks);
    assert_that(a->min == b->min && a->min_rank == b->min_rank);
    assert_that(a->max == b->max && a->max_rank == b->max_rank);
    assert_that(a->sum == b->sum);
    assert_close(a->deviation, b->deviation);
    assert_int_equal(profile_cell_entries(a), profile_cell_entries(b));
    for (uint32_t i = 0; i < profile_cell_entries(a); i++) {
        struct rank_value left = profile_cell_entry(a, i), right = profile_cell_entry(b, i);
        assert_that(left.rank == right.rank && left.value == right.value);
    }
}

static inline void assert_same_trees(const struct profile *a, const struct profile *b) {
    assert_int_equal(a->nodes.count, b->nodes.count);
    for (uint32_t top = PROFILE_ROOT; top <= PROFILE_TABLES; top++) {
        for (uint32_t i = top, j = top; i != PROFILE_NONE;
             i = profile_walk(a, top, i), j = profile_walk(b, top, j)) {
            assert_that(j != PROFILE_NONE);
            const struct profile_node *left = profile_expand(a, i), *right = profile_expand(b, j);
            assert_string_equal(left->name, right->name);
            assert_string_equal(left->attribute, right->attribute);
            assert_int_equal(left->depth, right->depth);
            assert_int_equal(left->cells.count, right->cells.count);
            for (uint32_t k = 0; k < left->cells.count; k++) {
                const struct profile_cell *cell = &left->cells.items[k];
                assert_same_cell(cell, cell_named(b, j, a->metrics.items[cell->metric].name));
            }
        }
    }
}

/* All that `a` holds; `b` may have more globals, which the writer adds. */
static inline void assert_same(const struct profile *a, const struct profile *b) {
    assert_same_trees(a, b);
    assert_true(a->size == b->size && a->complete == b->complete && a->part == b->part &&
                a->each_rank == b->each_rank && a->has_rank_values == b->has_rank_values &&
                a->run_id == b->run_id && a->started_ns == b->started_ns &&
                a->ended_ns == b->ended_ns && a->pair_block == b->pair_block);
    assert_string_equal(a->output, b->output);
    assert_that(a->ranks.count == b->ranks.count && a->pairs.count == b->pairs.count &&
                a->warnings.count == b->warnings.count && a->positions.count == b->positions.count);
    for (uint32_t i = 0; i < a->ranks.count; i++) {
        const struct profile_rank *left = &a->ranks.items[i], *right = &b->ranks.items[i];
        assert_true(left->rank == right->rank && left->run_ns == right->run_ns &&
                    left->mpi_ns == right->mpi_ns);
        assert_string_equal(left->host, right->host);
    }
    for (uint32_t i = 0; i < a->pairs.count; i++)
        assert_memory_equal(&a->pairs.items[i], &b->pairs.items[i], sizeof *a->pairs.items);
    for (uint32_t i = 0; i < a->warnings.count; i++) {
        const struct profile_warning *left = &a->warnings.items[i], *right = &b->warnings.items[i];
        assert_true(left->first_rank == right->first_rank && left->ranks == right->ranks);
        assert_string_equal(left->text, right->text);
    }
    for (uint32_t i = 0; i < a->positions.count; i++) {
        const struct profile_position *left = &a->positions.items[i],
                                      *right = &b->positions.items[i];
        assert_true(left->rank == right->rank && left->thread == right->thread &&
                    left->node_ns == right->node_ns && left->region_ns == right->region_ns);
        assert_string_equal(a->nodes.items[left->node].name, b->nodes.items[right->node].name);
    }
    for (uint32_t i = 0; i < a->rank_facts.count; i++) {
        const struct profile_rank_fact *fact = &a->rank_facts.items[i];
        assert_string_equal(profile_rank_fact(b, fact->rank, fact->name), fact->value);
    }
    for (uint32_t i = 0; i < a->globals.count; i++) {
        const struct profile_global *left = &a->globals.items[i],
                                    *right = profile_find_global(b, left->name);
        assert_that(right && left->type == right->type);
        assert_string_equal(left->value, right->value);
    }
}
