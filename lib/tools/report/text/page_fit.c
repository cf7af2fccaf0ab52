/* Makes a report fit a screen. All of it is laid out first, and then the parts that were marked
 * share the lines that the rest leaves. */
#include "tools/report/text/page.h"

#include "table/units.h"

#include <stdlib.h>
#include <string.h>

enum { ALL_ROWS = 1000 };

/* In each round, the parts of one priority grow to that many rows while there is room. */
static const struct round {
    enum page_priority priority;
    uint32_t rows;
} rounds[] = {
    {PAGE_FIRST, ALL_ROWS}, {PAGE_MAIN, 3},         {PAGE_SECOND, ALL_ROWS}, {PAGE_MAIN, 5},
    {PAGE_USUAL, 2},        {PAGE_MAIN, 9},         {PAGE_USUAL, 5},         {PAGE_MINOR, 3},
    {PAGE_MAIN, ALL_ROWS},  {PAGE_USUAL, ALL_ROWS}, {PAGE_MINOR, ALL_ROWS},  {PAGE_LAST, ALL_ROWS},
};

static uint32_t count_lines(const struct text *text, size_t start, size_t end) {
    uint32_t lines = 0;
    for (size_t i = start; i < end; i++)
        lines += text->bytes[i] == '\n';
    return lines;
}

void page_mark_part(struct page *page, size_t start, struct page_part part) {
    struct marked_part *marked = ARRAY_ADD(page->parts);
    if (!marked) {
        page->text.failed = true;
        return;
    }

    uint32_t lines = count_lines(&page->text, start, page->text.length);
    if (part.rows > lines)
        part.rows = lines;

    part.noun = arena_copy(&page->memory, part.noun ? part.noun : "");
    if (part.weights && part.rows) {
        size_t bytes = part.rows * sizeof *part.weights;
        double *copy = arena_allocate(&page->memory, bytes);
        part.weights = copy ? memcpy(copy, part.weights, bytes) : NULL;
    }

    page->text.failed |= !part.noun;
    *marked = (struct marked_part){part, start, page->text.length, lines - part.rows, part.rows};
}

void page_mark_paragraph(struct page *page, size_t start, enum page_priority priority,
                         const char *noun) {
    page_mark_part(page, start, (struct page_part){.priority = priority, .noun = noun, .rows = 1});
}

/* A part that is not shown yet needs room for its heading, and for all of the round's rows. */
static void grow(struct marked_part *marked, uint32_t rows, uint32_t *room) {
    if (rows > marked->part.rows)
        rows = marked->part.rows;

    if (!marked->kept_rows && rows && marked->heading_lines + rows <= *room) {
        marked->kept_rows = rows;
        *room -= marked->heading_lines + rows;
    }

    while (marked->kept_rows && marked->kept_rows < rows && *room) {
        marked->kept_rows++;
        (*room)--;
    }
}

static void share_lines(struct page *page, uint32_t room) {
    for (uint32_t i = 0; i < page->parts.count; i++)
        page->parts.items[i].kept_rows = 0;

    for (size_t i = 0; i < COUNT_OF(rounds); i++) {
        for (uint32_t j = 0; j < page->parts.count; j++) {
            struct marked_part *marked = &page->parts.items[j];
            if (marked->part.priority != rounds[i].priority)
                continue;

            grow(marked, rounds[i].rows, &room);
            if (rounds[i].priority == PAGE_LAST && marked->kept_rows < marked->part.rows)
                return;
        }
    }
}

/* The heaviest rows are kept, and of equal ones the first. */
static bool keeps_row(const struct marked_part *marked, uint32_t row) {
    const double *weights = marked->part.weights;
    if (!weights || marked->kept_rows == marked->part.rows)
        return row < marked->kept_rows;

    uint32_t ahead = 0;
    for (uint32_t i = 0; i < marked->part.rows; i++)
        ahead += weights[i] > weights[row] || (i < row && !(weights[i] < weights[row]));
    return ahead < marked->kept_rows;
}

static void add_kept_lines(struct text *text, const struct page *page,
                           const struct marked_part *marked) {
    const char *line = page->text.bytes + marked->start;
    for (uint32_t i = 0; marked->kept_rows && i < marked->heading_lines + marked->part.rows; i++) {
        size_t length = strcspn(line, "\n") + 1;
        if (i < marked->heading_lines || keeps_row(marked, i - marked->heading_lines))
            text_add_bytes(text, line, length);
        line += length;
    }
}

static uint64_t things_cut(const struct marked_part *marked) {
    uint64_t per_row = marked->part.things_per_row ? marked->part.things_per_row : 1;
    return marked->part.left_out + (marked->part.rows - marked->kept_rows) * per_row;
}

/* Parts with the same noun are counted together, at the first of them. */
static void note_cuts(struct page *fitted, const struct page *page) {
    const struct marked_part *parts = page->parts.items;
    for (uint32_t i = 0; i < page->parts.count; i++) {
        uint64_t count = 0;
        bool is_first = true;

        for (uint32_t j = 0; j < page->parts.count; j++) {
            if (strcmp(parts[j].part.noun, parts[i].part.noun) == 0) {
                count += things_cut(&parts[j]);
                is_first &= j >= i;
            }
        }

        if (is_first && *parts[i].part.noun)
            page_note_cut(fitted, count, parts[i].part.noun);
    }
}

/* The page with only the rows that are kept, and its last line. */
static struct text compose(const struct page *page) {
    struct page fitted = {.options = page->options};
    size_t done = 0;

    for (uint32_t i = 0; i < page->parts.count; i++) {
        const struct marked_part *marked = &page->parts.items[i];
        text_add_bytes(&fitted.text, text_string(&page->text) + done, marked->start - done);
        add_kept_lines(&fitted.text, page, marked);
        done = marked->end;
    }

    text_add(&fitted.text, text_string(&page->text) + done);
    note_cuts(&fitted, page);
    if (page->cuts.length) {
        text_add(&fitted.cuts, fitted.cuts.length ? ", " : "");
        text_add(&fitted.cuts, text_string(&page->cuts));
    }

    page_add_cuts(&fitted);
    return fitted.text;
}

void page_fit(struct page *page, size_t most_lines) {
    struct text fitted = page->text.failed ? (struct text){.failed = true} : compose(page);

    /* What is cut lengthens the last line, so the room is found by trial. */
    for (size_t room = most_lines; page_count_lines(&fitted) > most_lines && room-- > 0;) {
        share_lines(page, (uint32_t)room);
        text_free(&fitted);
        fitted = compose(page);
    }

    fitted.failed |= page->cuts.failed;
    text_free(&page->text);
    text_free(&page->cuts);
    free(page->parts.items);
    arena_free(&page->memory);
    *page = (struct page){.options = page->options, .text = fitted};
}
