/* What modes and plug-ins add to the text report. */
#include "tools/report/text/page.h"

#include "table/sheet_writers.h"
#include "tools/report/plugin_tables.h"

enum { SHOWN_PLUGIN_TABLES = 6 };

void page_add_sheet(struct page *page, const struct report_table *described,
                    const struct summary *summary) {
    struct table table = page_table(page);
    struct sheet sheet = sheet_for_text(&table, !page->options->all);
    page->text.failed |= !report_table_write(&sheet, described, summary, page->options);

    size_t start = page->text.length;
    page_add_table(page, &table);
    if (sheet.begun)
        page_mark_part(page, start,
                       (struct page_part){.priority = described->priority,
                                          .noun = sheet.look.row_noun,
                                          .rows = sheet.rows,
                                          .left_out = sheet.left_out});
}

static void add_mode(struct page *page, const struct report_mode *mode,
                     const struct summary *summary) {
    if (mode->add_text) {
        mode->add_text(page, summary);
        return;
    }

    for (const struct report_table *const *table = mode->tables; table && *table; table++)
        page_add_sheet(page, *table, summary);
}

void page_add_modes(struct page *page, const struct summary *summary, int from, int to) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->order >= from && (*mode)->order < to)
            add_mode(page, *mode, summary);
    }
}

void page_add_plugins(struct page *page, const struct summary *summary) {
    struct plugin_tables tables;
    page->text.failed |= !plugin_tables_list(&tables, summary->profile);

    uint32_t shown = page_rows_to_show(page, tables.all.count, SHOWN_PLUGIN_TABLES);
    for (uint32_t i = 0; i < shown; i++)
        page_add_sheet(page, &tables.all.items[i].table, summary);
    page_note_cut(page, tables.all.count - shown, "table");

    page_add_sheet(page, &plugin_facts_table, summary);
    plugin_tables_free(&tables);
}
