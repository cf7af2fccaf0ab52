/* The account of the run in the text report, and what modes say of the whole run. */
#include "tools/report/text/page.h"

#include "table/glyphs.h"
#include "table/units.h"
#include "tools/report/account.h"

enum { TIME_COLUMNS = 8 };

static void add_part(struct figures *figures, const struct account_part *part, uint32_t permille) {
    struct text time = {0};
    units_add_time(&time, part->ns);

    struct text *text = page_sub_figure(figures, part->kind->label);
    text_printf(text, "%3u.%u%% %*s  ", permille / 10, permille % 10, TIME_COLUMNS,
                text_string(&time));
    glyphs_add_bar(text, permille / 1000.0);
    if (part->kind->is_estimate)
        text_add(text, text->length && text->bytes[text->length - 1] == ' ' ? "(estimated)"
                                                                            : " (estimated)");

    while (text->length && text->bytes[text->length - 1] == ' ')
        text_truncate(text, text->length - 1);
    text->failed |= time.failed;
    text_free(&time);
}

void page_add_account(struct page *page, const struct summary *summary) {
    struct figures figures = {0};
    if (summary->time.ranks)
        page_describe_time(page_figure(&figures, "Run time"), summary, summary->time);

    struct account account = account_of(summary);
    uint32_t permille[ACCOUNT_PART_LIMIT];
    account_round(&account, permille);

    for (uint32_t i = 0; i < account.count; i++) {
        if (permille[i] || page->options->all)
            add_part(&figures, &account.parts[i], permille[i]);
    }

    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->add_figures)
            (*mode)->add_figures(&figures, summary);
    }

    page_add_figures(page, &figures);
}
