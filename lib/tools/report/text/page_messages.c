/* Message sizes and the busiest pairs of the text report, side by side. */
#include "tools/report/text/page.h"

#include "table/units.h"

#include <stdlib.h>
#include <string.h>

enum { SHOWN_ROWS = 4, GUTTER = 4, BLOCKS = 3 };

static void add_power_of_two(struct text *text, unsigned exponent) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    text_printf(text, "%u %s", 1U << exponent % 10, units[exponent / 10]);
}

/* Neighbouring size classes, of which the first and the last hold messages. */
struct size_row {
    unsigned first, last;
    uint64_t messages;
};

/* Joins the closest classes until at most `limit` rows are left, so no message is left out. */
static unsigned gather_sizes(struct size_row *rows, const struct traffic *traffic, unsigned limit) {
    unsigned count = 0;
    for (unsigned i = 0; i < TRAFFIC_SIZE_CLASSES; i++) {
        if (traffic->sizes[i])
            rows[count++] = (struct size_row){i, i, traffic->sizes[i]};
    }

    for (; count > limit; count--) {
        unsigned best = 0;
        for (unsigned i = 1; i + 1 < count; i++) {
            if (rows[i + 1].last - rows[i].first < rows[best + 1].last - rows[best].first)
                best = i;
        }

        rows[best].last = rows[best + 1].last;
        rows[best].messages += rows[best + 1].messages;
        memmove(&rows[best + 1], &rows[best + 2], (count - best - 2) * sizeof *rows);
    }

    return count;
}

static void add_size_range(struct text *text, struct size_row row) {
    if (row.first)
        add_power_of_two(text, row.first - 1);
    else
        text_add(text, "0 B");

    if (row.last > 1 || row.first != row.last) {
        text_add(text, " to <");
        add_power_of_two(text, row.last);
    }
}

static void add_sizes(struct page *page, const struct summary *summary, struct text *text) {
    const struct traffic *traffic = traffic_at(&summary->traffic, PROFILE_ROOT);
    struct size_row rows[TRAFFIC_SIZE_CLASSES];
    unsigned count =
        gather_sizes(rows, traffic, page->options->all ? TRAFFIC_SIZE_CLASSES : SHOWN_ROWS);

    struct table table = {0};
    table_column(&table, TABLE_LEFT, "Message size");
    table_column(&table, TABLE_RIGHT, "Messages");
    table_column(&table, TABLE_RIGHT, "Share");

    for (unsigned i = 0; i < count; i++) {
        add_size_range(table_cell(&table), rows[i]);
        units_add_count(table_cell(&table), rows[i].messages);
        units_add_percent(table_cell(&table),
                          (double)rows[i].messages / (double)traffic->values[P2P_MESSAGES_SENT]);
    }

    table_finish(&table, text);
}

static int compare_pairs(const void *left_item, const void *right_item) {
    const struct profile_pair *left = left_item, *right = right_item;
    if (left->bytes != right->bytes)
        return COMPARE(right->bytes, left->bytes);
    if (left->messages != right->messages)
        return COMPARE(right->messages, left->messages);

    return left->from != right->from ? COMPARE(left->from, right->from)
                                     : COMPARE(left->to, right->to);
}

static void add_block(struct text *text, const struct profile *profile, uint32_t first) {
    uint64_t end = (uint64_t)first + profile->pair_block;
    end = end < profile->size ? end : profile->size;
    text_add_u64(text, first);

    if (end > (uint64_t)first + 1) {
        text_add_char(text, '-');
        text_add_u64(text, end - 1);
    }
}

/* Returns how many pairs there are. */
static uint32_t add_pairs(struct page *page, const struct summary *summary, struct text *text) {
    const struct profile *profile = summary->profile;
    struct profile_pair *pairs = calloc(profile->pairs.count + 1, sizeof *pairs);
    uint32_t count = 0, shown = 0;

    text->failed |= !pairs;
    for (uint32_t i = 0; pairs && i < profile->pairs.count; i++) {
        if (summary_has_pair(summary, &profile->pairs.items[i]))
            pairs[count++] = profile->pairs.items[i];
    }

    array_sort(pairs, count, sizeof *pairs, compare_pairs);

    struct table table = {0};
    table_column(&table, TABLE_LEFT, "Busiest pairs");
    if (profile->pair_block > 1)
        text_printf(&table.cells, " (ranks grouped by %u)", profile->pair_block);
    table_column(&table, TABLE_RIGHT, "Messages");
    table_column(&table, TABLE_RIGHT, "Bytes");

    for (; shown < count && (page->options->all || shown < SHOWN_ROWS); shown++) {
        add_block(table_cell(&table), profile, pairs[shown].from);
        text_add(&table.cells, " -> ");
        add_block(&table.cells, profile, pairs[shown].to);
        units_add_count(table_cell(&table), pairs[shown].messages);
        units_add_bytes(table_cell(&table), pairs[shown].bytes);
    }

    table_finish(&table, text);
    free(pairs);
    return count;
}

static size_t widest_line(const struct text *block) {
    struct text line = {0};
    size_t widest = 0;
    for (const char *at = text_string(block); *at; at += line.length + 1) {
        text_truncate(&line, 0);
        text_add_bytes(&line, at, strcspn(at, "\n"));
        if (line.failed)
            break;

        size_t width = text_width(text_string(&line));
        if (width > widest)
            widest = width;
    }

    text_free(&line);
    return widest;
}

/* Adds the next line of each block, and moves `rests` past them. */
static void add_line(struct text *text, const char **rests, const size_t *widths, size_t count) {
    size_t pending_spaces = 0; /* They wait for the next block, so that no line ends in them. */
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(rests[i], "\n");
        if (length) {
            table_add_spaces(text, pending_spaces);
            text_add_bytes(text, rests[i], length);
            pending_spaces = 0;
        }

        if (widths[i] > length)
            pending_spaces += widths[i] - length;
        rests[i] += length + (rests[i][length] == '\n');
    }
}

/* Only the last block may hold characters of more than one byte. */
static void add_side_by_side(struct page *page, const struct text *blocks, size_t count) {
    const char *rests[BLOCKS];
    size_t lines = 0, widths[BLOCKS];
    for (size_t i = 0; i < count; i++) {
        rests[i] = text_string(&blocks[i]);
        widths[i] = blocks[i].length ? widest_line(&blocks[i]) + GUTTER : 0;
        if (page_count_lines(&blocks[i]) > lines)
            lines = page_count_lines(&blocks[i]);
    }

    if (lines)
        text_add_char(&page->text, '\n');

    for (size_t line = 0; line < lines; line++) {
        bool bold = line == 0 && page->options->color;
        text_add(&page->text, bold ? "\033[1m" : "");
        add_line(&page->text, rests, widths, count);
        text_add(&page->text, bold ? "\033[0m\n" : "\n");
    }
}

void page_add_messages(struct page *page, const struct summary *summary) {
    struct text blocks[BLOCKS] = {0};
    add_sizes(page, summary, &blocks[0]);
    uint32_t pairs = add_pairs(page, summary, &blocks[1]);
    page_draw_matrix(&blocks[2], summary);

    /* As many blocks share their lines as fit the width. */
    size_t start = page->text.length, first = 0, used = 0;
    for (size_t i = 0; i < BLOCKS; i++) {
        size_t width = widest_line(&blocks[i]);
        if (used + width > page_width(page)) {
            add_side_by_side(page, &blocks[first], i - first);
            first = i;
            used = 0;
        }
        used += width ? width + GUTTER : 0;
    }

    add_side_by_side(page, &blocks[first], BLOCKS - first);

    uint32_t shown = page_rows_to_show(page, pairs, SHOWN_ROWS);
    page_mark_part(page, start,
                   (struct page_part){.priority = PAGE_MINOR,
                                      .noun = "pair",
                                      .rows = 1,
                                      .things_per_row = shown,
                                      .left_out = pairs - shown});

    for (size_t i = 0; i < BLOCKS; i++) {
        page->text.failed |= blocks[i].failed;
        text_free(&blocks[i]);
    }
}
