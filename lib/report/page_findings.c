/* The findings of the text report. */
#include "report/page.h"

#include "report/findings.h"
#include "report/units.h"

#include <string.h>

enum { FINDINGS_IN_FULL = 3 };

static void add_headline(struct page *page, const struct findings *findings, uint32_t index,
                         const struct profile *profile) {
    const struct finding *finding = &findings->all.items[index];
    struct text title = {0}, saving = {0};
    text_add(&saving, ": could save ");
    units_add_time(&saving, finding->saving_ns);
    text_printf(&saving, " (%.0Lf%%)", 100 * finding->saving_ns / findings->run_ns);
    size_t room = page_width_less(page, sizeof "1. " - 1 + saving.length);
    finding_add_title(&title, finding, profile, room);
    text_printf(&page->text, "%s%u. ", page->options->color ? "\033[1m" : "", index + 1);
    table_add_shortened(&page->text, text_string(&title), room, "...");
    text_printf(&page->text, "%s%s\n", text_string(&saving), page->options->color ? "\033[0m" : "");
    page->text.failed |= title.failed || saving.failed;
    text_free(&title);
    text_free(&saving);
}

static bool repeats_advice(const struct findings *findings, uint32_t index) {
    for (uint32_t i = 0; i < index; i++) {
        if (strcmp(text_string(&findings->all.items[i].advice),
                   text_string(&findings->all.items[index].advice)) == 0)
            return true;
    }
    return false;
}

void page_add_findings(struct page *page, const struct summary *summary) {
    struct findings findings;
    struct text line = {0};
    page->text.failed |= !findings_build(&findings, summary);
    text_add_char(&page->text, '\n');
    uint32_t in_full = page->options->all ? FINDINGS_LIMIT : FINDINGS_IN_FULL;
    for (uint32_t i = 0; i < findings.all.count; i++) {
        const struct finding *finding = &findings.all.items[i];
        add_headline(page, &findings, i, summary->profile);
        if (i >= in_full)
            continue;
        text_add(&line, text_string(&finding->evidence));
        page_add_indented(page, &line, 3, 3);
        if (!repeats_advice(&findings, i))
            text_printf(&line, "Try: %s", text_string(&finding->advice));
        page_add_indented(page, &line, 3, 3);
    }
    if (findings.all.count > in_full)
        page_note_cut(page, findings.all.count - in_full, "explanation");
    if (!findings.all.count)
        text_add(&line, findings.note ? "No findings. "
                                      : "No findings: no known fix would save 5% of the run.");
    text_add(&line, findings.note ? findings.note : "");
    page_add_paragraph(page, &line);
    findings_free(&findings);
}
