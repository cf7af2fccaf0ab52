/* The text report's pictures of ranks: a strip of their work, and a heat map of their messages. */
#include "tools/report/text/page.h"

#include "table/glyphs.h"
#include "table/units.h"

#include <math.h>

enum { STRIP_COLUMNS = 32, MAP_ROWS = 8 };

static uint32_t ranks_per_cell(uint32_t ranks, uint32_t cells) {
    return (ranks + cells - 1) / cells;
}

void page_draw_work(struct text *text, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    uint32_t block = ranks_per_cell(profile->size, STRIP_COLUMNS);
    uint32_t columns = ranks_per_cell(profile->size, block);
    double most[STRIP_COLUMNS] = {0};

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (rank->rank < profile->size)
            most[rank->rank / block] =
                fmax(most[rank->rank / block], (double)rank->run_ns - (double)rank->mpi_ns);
    }

    text_add(text, "0 ");
    for (uint32_t i = 0; i < columns; i++) {
        for (uint32_t copy = 0; copy < (columns <= STRIP_COLUMNS / 4 ? 3 : 1); copy++)
            glyphs_add_level(text, most[i] / (double)summary->compute_time.max);
    }

    text_printf(text, " %u", profile->size - 1);
    if (block > 1)
        text_printf(text, ", the most of each %u", block);
}

void page_draw_matrix(struct text *text, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    uint32_t block = ranks_per_cell(profile->size, MAP_ROWS);
    block = ranks_per_cell(block, profile->pair_block) * profile->pair_block;

    uint32_t rows = ranks_per_cell(profile->size, block);
    double bytes[MAP_ROWS][MAP_ROWS] = {0}, most = 0;
    for (uint32_t i = 0; i < profile->pairs.count; i++) {
        const struct profile_pair *pair = &profile->pairs.items[i];
        if (pair->from >= profile->size || pair->to >= profile->size ||
            !summary_has_pair(summary, pair))
            continue;

        double *cell = &bytes[pair->from / block][pair->to / block];
        *cell += (double)pair->bytes;
        most = fmax(most, *cell);
    }

    if (rows < 3 || most == 0) /* The list of pairs says it all. */
        return;

    struct table table = {0};
    table_column(&table, TABLE_RIGHT, "From");
    text_printf(table_column(&table, TABLE_LEFT, "to "), "0-%u", profile->size - 1);

    for (uint32_t from = 0; from < rows; from++) {
        text_printf(table_cell(&table), "%u%s", from * block, block > 1 ? "+" : "");
        table_cell(&table);
        for (uint32_t column = 0; column < 2 * rows; column++)
            glyphs_add_shade(&table.cells, bytes[from][column / 2] / most);
    }

    table_finish(&table, text);
}
