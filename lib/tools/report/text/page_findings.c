/* The findings of the text report. */
#include "tools/report/text/page.h"

#include "summary/left_out.h"
#include "table/units.h"
#include "tools/report/findings/findings.h"

#include <math.h>
#include <string.h>

enum { LEADING_FINDINGS = 3 };

static void add_headline(struct page *page, const struct findings *findings, uint32_t index,
                         const struct profile *profile) {
    const struct finding *finding = &findings->all.items[index];
    struct text title = {0}, saving = {0};
    if (!isnan(finding->saving_ns)) {
        text_add(&saving, "could save ");
        units_add_time(&saving, finding->saving_ns);
        text_printf(&saving, " (%.0Lf%%)", 100 * finding->saving_ns / findings->run_ns);
    }

    size_t room = page_width_less(page, saving.length ? sizeof "1. : " - 1 + saving.length
                                                      : sizeof "1. " - 1);
    finding_add_title(&title, finding, profile, room);

    /* Rather than cut a function's name, the saving goes on a line of its own. */
    bool cuts_code = finding->code.function.length &&
                     (text_width(text_string(&title)) > room || strstr(text_string(&title), "..."));
    if (cuts_code && saving.length) {
        room = page_width_less(page, sizeof "1. :" - 1);
        text_truncate(&title, 0);
        finding_add_title(&title, finding, profile, room);
    }

    text_printf(&page->text, "%s%u. ", page->options->color ? "\033[1m" : "", index + 1);
    table_add_shortened(&page->text, text_string(&title), room, "...");
    if (saving.length)
        text_add(&page->text, cuts_code ? ":\n   " : ": ");
    text_printf(&page->text, "%s%s\n", text_string(&saving), page->options->color ? "\033[0m" : "");

    page->text.failed |= title.failed || saving.failed;
    text_free(&title);
    text_free(&saving);
}

/* A line that is too long goes on further in, so that each still stands out. */
static void add_details(struct page *page, const char *lines) {
    struct text line = {0};
    while (*lines) {
        size_t indent = strspn(lines, " "), length = strcspn(lines, "\n");
        text_add_bytes(&line, lines + indent, length - indent);
        page_add_indented(page, &line, 5 + indent, 9 + indent);
        lines += length + (lines[length] != '\0');
    }
}

static void add_explanation(struct page *page, const struct findings *findings, uint32_t index) {
    const char *advice = text_string(&findings->all.items[index].advice);
    uint32_t first = 0;
    while (strcmp(text_string(&findings->all.items[first].advice), advice) != 0)
        first++;

    struct text line = {0};
    text_add(&line, text_string(&findings->all.items[index].evidence));
    page_add_indented(page, &line, 3, 3);
    add_details(page, text_string(&findings->all.items[index].details));

    if (first < index)
        text_printf(&line, "Try: The same as for %u.", first + 1);
    else
        text_printf(&line, "Try: %s", advice);

    page_add_indented(page, &line, 3, 3);
}

void page_list_findings(struct page *page, const struct findings *findings,
                        const struct profile *profile) {
    text_add_char(&page->text, '\n');
    for (uint32_t i = 0; i < findings->all.count; i++) {
        add_headline(page, findings, i, profile);

        size_t start = page->text.length;
        add_explanation(page, findings, i);
        if (!findings->all.items[i].precedence) /* The cause of a hang is never cut. */
            page_mark_paragraph(page, start, i < LEADING_FINDINGS ? PAGE_FIRST : PAGE_SECOND,
                                "explanation");
    }

    struct text line = {0};
    if (!findings->all.count)
        text_add(&line, findings->note ? "No findings. "
                                       : "No findings: no known fix would save 5% of the run.");

    text_add(&line, findings->note ? findings->note : "");
    page_add_paragraph(page, &line);

    /* The command is not wrapped, so that it can be copied. */
    if (findings->rerun)
        text_printf(&page->text, "To check everything and name the code, run:\n    %s\n",
                    findings->rerun);
}

static void add_left_out(struct page *page, const struct profile *profile) {
    struct left_out list = left_out_of(profile);
    struct text line = {0};

    for (uint32_t i = 0; i < list.count; i++) {
        text_add(&line, i ? ", " : "Not recorded: ");
        text_add_printable(&line, list.each[i].name);
        if (page->options->all) {
            text_add(&line, " (");
            text_add_printable(&line, list.each[i].reason);
            text_add(&line, ")");
        }
    }

    if (list.count)
        text_printf(&line, ". What needs that was not looked for%s.",
                    page->options->all ? "" : "; --all says why");
    page_add_paragraph(page, &line);
}

void page_add_findings(struct page *page, const struct findings *findings,
                       const struct profile *profile) {
    page_list_findings(page, findings, profile);
    add_left_out(page, profile);
}
