#include "tools/report/text/page.h"

#include "table/units.h"

#include <stdlib.h>
#include <string.h>

enum { SCREEN_LINES = 45 };

size_t page_width(const struct page *page) { return render_width(page->options); }

size_t page_width_less(const struct page *page, size_t used) {
    return render_width_less(page->options, used);
}

uint32_t page_rows_to_show(const struct page *page, uint32_t rows, uint32_t most) {
    return page->options->all || rows < most ? rows : most;
}

size_t page_count_lines(const struct text *text) {
    size_t lines = 0;
    for (size_t i = 0; i < text->length; i++)
        lines += text->bytes[i] == '\n';
    return lines;
}

uint32_t page_rows_left(const struct page *page, uint32_t reserved, uint32_t least, uint32_t most) {
    enum { HEADING_AND_NOTES = 5 };
    size_t used =
        page_count_lines(&page->text) + page->lines_to_come + reserved + HEADING_AND_NOTES;
    if (used + least > SCREEN_LINES)
        return least;
    return used + most > SCREEN_LINES ? SCREEN_LINES - (uint32_t)used : most;
}

struct table page_table(const struct page *page) {
    bool whole = page->options->all || page->options->metrics.count;
    return (struct table){.width = whole ? 0 : page_width(page), .bold = page->options->color};
}

void page_add_table(struct page *page, struct table *table) {
    if (page->text.length && table->starts.count > table->columns.count)
        text_add_char(&page->text, '\n');
    table_finish(table, &page->text);
}

void page_add_paragraph(struct page *page, struct text *paragraph) {
    page_add_indented(page, paragraph, 0, 2);
}

/* A number stays on one line with the short word after it, which is usually its unit. */
static size_t width_with_unit(const char *word, const char *rest) {
    size_t next = rest ? strcspn(rest, " ") : 0;
    bool joined = *word >= '0' && *word <= '9' && next && next <= strlen("KiB),");
    return text_width(word) + (joined ? 1 + next : 0);
}

/* Continues a line that has reached `column`, ends the last line, and frees the paragraph. */
static void add_wrapped(struct page *page, struct text *paragraph, size_t column, size_t indent) {
    char *rest = paragraph->length ? paragraph->bytes : NULL;
    bool first = true;

    for (const char *word; (word = strsep(&rest, " ")); first = false) {
        if (!first && column + 1 + width_with_unit(word, rest) > page_width(page)) {
            text_add_char(&page->text, '\n');
            table_add_spaces(&page->text, indent);
            column = indent;
        } else if (!first) {
            text_add_char(&page->text, ' ');
            column++;
        }

        text_add(&page->text, word);
        column += text_width(word);
    }

    text_add_char(&page->text, '\n');
    page->text.failed |= paragraph->failed;
    text_free(paragraph);
}

void page_add_indented(struct page *page, struct text *paragraph, size_t first, size_t later) {
    if (paragraph->length) {
        table_add_spaces(&page->text, first);
        add_wrapped(page, paragraph, first, later);
    }

    page->text.failed |= paragraph->failed;
    text_free(paragraph);
}

struct text *page_figure(struct figures *figures, const char *label) {
    struct figure *figure = ARRAY_ADD(figures->all);
    if (!figure) {
        figures->lost.failed = true;
        return &figures->lost;
    }

    figure->label = label;
    return &figure->sentence;
}

void page_add_figures(struct page *page, struct figures *figures) {
    enum { GAP = 2 };
    size_t column = 0;
    for (uint32_t i = 0; i < figures->all.count; i++) {
        size_t width = strlen(figures->all.items[i].label) + GAP;
        if (width > column)
            column = width;
    }

    if (figures->all.count)
        text_add_char(&page->text, '\n');

    for (uint32_t i = 0; i < figures->all.count; i++) {
        struct figure *figure = &figures->all.items[i];
        text_printf(&page->text, "%-*s", (int)column, figure->label);
        add_wrapped(page, &figure->sentence, column, column);
    }

    page->text.failed |= figures->lost.failed;
    free(figures->all.items);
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
