#include "tools/report/text/page.h"

#include "table/units.h"

#include <stdlib.h>
#include <string.h>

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

struct text *page_sub_figure(struct figures *figures, const char *label) {
    struct text *sentence = page_figure(figures, label);
    if (sentence != &figures->lost)
        figures->all.items[figures->all.count - 1].is_indented = true;
    return sentence;
}

static size_t indent_of(const struct figure *figure) { return figure->is_indented ? 2 : 0; }

void page_add_figures(struct page *page, struct figures *figures) {
    enum { GAP = 2 };
    size_t column = 0;
    for (uint32_t i = 0; i < figures->all.count; i++) {
        const struct figure *figure = &figures->all.items[i];
        size_t width = indent_of(figure) + strlen(figure->label) + GAP;
        if (width > column)
            column = width;
    }

    if (figures->all.count)
        text_add_char(&page->text, '\n');

    for (uint32_t i = 0; i < figures->all.count; i++) {
        struct figure *figure = &figures->all.items[i];
        table_add_spaces(&page->text, indent_of(figure));
        text_printf(&page->text, "%-*s", (int)(column - indent_of(figure)), figure->label);
        add_wrapped(page, &figure->sentence, column, column);
    }

    page->text.failed |= figures->lost.failed;
    free(figures->all.items);
}

void page_note_cut(struct page *page, uint64_t count, const char *noun) {
    if (!count)
        return;
    text_add(&page->cuts, page->cuts.length ? ", " : "");
    units_add_counted(&page->cuts, count, noun);
}

void page_add_cuts(struct page *page) {
    const struct outline_options *asked = &page->options->outline;
    struct text line = {.failed = page->cuts.failed};
    if (page->cuts.length) {
        text_add_char(&page->text, '\n');
        text_printf(&line, "Not shown: %s. Use --all%s to see them.", text_string(&page->cuts),
                    asked->depth || asked->min_share > 0 ? ", without --depth or --min-share,"
                                                         : "");
    }

    page_add_paragraph(page, &line);
    text_free(&page->cuts);
}

bool page_finish(struct page *page, FILE *out) {
    page_add_cuts(page);
    bool done = !page->text.failed;
    fwrite(text_string(&page->text), 1, page->text.length, out);

    text_free(&page->text);
    free(page->parts.items);
    arena_free(&page->memory);
    return done;
}
