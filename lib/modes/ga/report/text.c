/* The table of Global Arrays. */
#include "tools/report/text/page.h"

#include "modes/ga/report/arrays.h"
#include "table/units.h"

#include <stdlib.h>

enum { SHOWN_ARRAYS = 6 };

static void add_row(struct table *table, const struct array_use *use, uint32_t ranks) {
    text_add_printable(table_cell(table), use->name);
    units_add_count(table_cell(table), spread_count(use->operations));
    units_add_bytes(table_cell(table), array_bytes(use));
    units_add_percent(table_cell(table), (double)(use->remote_bytes / array_bytes(use)));
    units_add_time(table_cell(table), use->latency_ns);
    text_add(table_cell(table), use->timed > 0 && use->timed < use->operations ? "~" : "");
    units_add_time(&table->cells, use->time_ns / ranks);

    struct text *cell = table_cell(table);
    if (!(use->busiest.bytes > 0))
        return;

    text_add_u64(cell, use->busiest.first);
    if (use->busiest.last > use->busiest.first)
        text_printf(cell, "-%u", use->busiest.last);
    text_add(cell, " (");
    units_add_percent(cell, (double)(use->busiest.bytes / array_bytes(use)));
    text_add_char(cell, ')');
}

void page_add_arrays(struct page *page, const struct summary *summary) {
    static const char *const headings[] = {"Operations", "Bytes",     "Remote",
                                           "Latency",    "Time/rank", "Top owner"};
    array_uses uses;

    page->text.failed |= !arrays_list(&uses, summary);
    uint32_t shown = page->options->all || uses.count < SHOWN_ARRAYS ? uses.count : SHOWN_ARRAYS;
    struct table table = page_table(page);

    table_column(&table, TABLE_NAMES, "Global array");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, TABLE_RIGHT, headings[i]);

    for (uint32_t i = 0; i < shown; i++)
        add_row(&table, &uses.items[i], summary->ranks);

    page_add_table(page, &table);
    page_note_cut(page, uses.count - shown, "array");
    free(uses.items);
}
