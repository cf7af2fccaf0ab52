#include "report/page.h"

#include "report/units.h"

#include <string.h>

struct table page_table(const struct page *page) {
    bool whole = page->options->all || page->options->metrics.count;
    return (struct table){.width = whole ? 0 : PAGE_WIDTH, .bold = page->options->color};
}

void page_add_table(struct page *page, struct table *table) {
    if (page->text.length && table->starts.count > table->columns.count)
        text_add_char(&page->text, '\n');
    table_finish(table, &page->text);
}

void page_add_paragraph(struct page *page, struct text *paragraph) {
    page->text.failed |= paragraph->failed;
    size_t column = 0;
    char *rest = paragraph->length ? paragraph->bytes : NULL;
    for (const char *word; (word = strsep(&rest, " "));) {
        size_t width = text_width(word);
        bool breaks = column && column + 1 + width > PAGE_WIDTH;
        text_add(&page->text, breaks ? "\n  " : column ? " " : "");
        text_add(&page->text, word);
        column = width + (breaks ? 2 : column + (column > 0));
    }
    if (paragraph->length)
        text_add_char(&page->text, '\n');
    text_free(paragraph);
}

void page_note_cut(struct page *page, uint64_t count, const char *noun) {
    if (!count)
        return;
    text_add(&page->cuts, page->cuts.length ? ", " : "Not shown: ");
    units_add_counted(&page->cuts, count, noun);
}

bool page_finish(struct page *page, FILE *out) {
    const struct outline_options *asked = &page->options->outline;
    if (page->cuts.length) {
        text_add_char(&page->text, '\n');
        text_add(&page->cuts, asked->depth || asked->min_share > 0
                                  ? ". Use --all, without --depth or --min-share, to see them."
                                  : ". Use --all to see them.");
    }
    page_add_paragraph(page, &page->cuts);
    bool done = !page->text.failed;
    fwrite(text_string(&page->text), 1, page->text.length, out);
    text_free(&page->text);
    return done;
}
