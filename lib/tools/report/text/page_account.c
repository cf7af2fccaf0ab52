/* The account of the run in the text report, and what modes say of the whole run. */
#include "tools/report/text/page.h"

#include "table/glyphs.h"
#include "table/units.h"
#include "tools/report/account.h"

enum { TIME_COLUMNS = 8, BAR_COLUMNS = 10 };

static void add_part(struct figures *figures, const struct account_part *part, uint32_t permille) {
    struct text time = {0}, bar = {0};
    units_add_time(&time, part->ns);
    glyphs_add_bar(&bar, permille / 1000.0);

    struct text *text = page_sub_figure(figures, part->kind->label);
    text_printf(text, "%3u.%u%% %*s", permille / 10, permille % 10, TIME_COLUMNS,
                text_string(&time));
    if (bar.length || part->kind->is_estimate)
        text_printf(text, "  %s", text_string(&bar));

    if (part->kind->is_estimate) {
        table_add_spaces(text, BAR_COLUMNS - text_width(text_string(&bar)));
        text_add(text, "  estimated");
    }

    text->failed |= time.failed || bar.failed;
    text_free(&time);
    text_free(&bar);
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
