/* What a built-in mode adds to reports. lib/modes/NAME/report/ defines one struct report_mode,
 * called NAME_report, and the build lists them. Every member but the name may be left out.
 *
 * What no mode claims of a profile's tables and facts is shown as a plug-in's: see
 * plugin_tables.h. */
#pragma once

#include "table/json.h"
#include "table/sheet.h"
#include "tools/report/render.h"

struct account;
struct diagnosis;
struct figures;
struct page;
struct report_table;

struct table_request {
    const struct report_table *table;
    const struct summary *summary;
    const struct render_options *options;
};

/* Which parts of the text report keep their lines when not all fit a screen. */
enum page_priority {
    PAGE_FIRST = -3, /* The leading findings and warnings. */
    PAGE_MAIN,       /* The tables that name the program's own code. */
    PAGE_SECOND,     /* The other findings and warnings. */
    PAGE_USUAL,
    PAGE_MINOR,
    PAGE_LAST, /* Shown whole, until one does not fit. */
};

/* The keys of the columns by which `ranktap diff` and `ranktap scaling` match and compare rows. */
struct compared_columns {
    const char *name, *value;
    bool is_sum; /* The value is a sum over ranks. A time is then compared as an average. */
};

/* A flat table, which one function fills for every format. */
struct report_table {
    const char *name;     /* For --table=NAME, and its id on the page. */
    const char *json_key; /* NULL if JSON has its values elsewhere. */
    /* Does not begin the sheet if the run has no such table. */
    void (*fill)(struct sheet *sheet, const struct table_request *request);
    bool not_on_page; /* The mode's page.js draws it in another way, or it is too large. */
    enum page_priority priority;      /* PAGE_USUAL if it is left out. */
    struct compared_columns compared; /* If it is left out, so is the table. */
};

/* When a mode's rules run. Causes are judged before symptoms, since waiting that one finding has
 * explained is not blamed on anything else. */
enum finding_stage {
    /* Why the run hung or died, and faults that could make it do so. These rules alone run for an
     * unfinished run too, and their findings come first, in the order that they were added. */
    STAGE_ENDING,
    STAGE_MACHINE, /* First of those about speed: what slows some ranks from outside the program. */
    STAGE_LIBRARIES,     /* Before uneven work is looked for. */
    STAGE_AFTER_BALANCE, /* After that. */
    STAGE_BEFORE_CALLS,  /* The last causes of waiting, before the MPI calls are judged. */
    STAGE_CODE,          /* After those. */
    STAGE_DETAILS,       /* Last: adds evidence to the findings so far. */
    FINDING_STAGES
};

/* A stored table whose rows `ranktap diff` compares by time, beside the regions. */
struct compared_table {
    const char *stored_name;
    const char *time_metric, *self_metric;
    const char *json_key, *row_key;
    const char *heading, *cut_noun;
    /* Adds a row's name, printable, and shortened unless `whole`. */
    void (*add_name)(struct text *text, const char *name, bool whole);
};

/* What recording one MPI call costs because of a mode, and how to avoid that. */
struct call_price {
    double ns;
    const char *advice;
};

/* Modes with a lower order come before the section on MPI's functions, or on messages. */
enum { ORDER_OF_MPI = 15, ORDER_OF_MESSAGES = 50 };

/* Lists end with NULL. */
struct report_mode {
    const char *name;
    int order; /* Of its sections among other modes', and of its rules within a stage. */

    /* Calls account_add for the parts of the run's time that it can tell apart. */
    void (*add_to_account)(struct account *account, const struct summary *summary);
    /* Adds figures of the whole run to the text, below the account. */
    void (*add_figures)(struct figures *figures, const struct summary *summary);

    const struct report_table *const *tables;
    /* Without these two, text and JSON have each of `tables` in turn. A mode that needs prose or
     * nesting places them itself, with page_add_sheet and json_write_sheet. When memory runs out
     * they set `failed` in the page's text or the stream's scratch. */
    void (*add_text)(struct page *page, const struct summary *summary);
    void (*write_json)(struct json_stream *json, const struct summary *summary,
                       const struct render_options *options);
    /* Adds keys to a region or an MPI function; for PROFILE_ROOT, to the run. */
    void (*write_node_json)(struct json_stream *json, const struct summary *summary, uint32_t node);
    /* Keys that only its page.js needs. */
    void (*write_page_json)(struct json_stream *json, const struct summary *summary,
                            const struct render_options *options);

    void (*find[FINDING_STAGES])(struct diagnosis *diagnosis);
    struct call_price (*price_call)(const struct diagnosis *diagnosis);
    /* Frames with this attribute are a library's calls. The user cannot divide their work, so it
     * counts as that of the region around them. */
    const char *library_attribute;
    const char *const *library_setup_calls; /* Like MPI_Init, these are no region's work. */

    /* What it shows itself, so that the report need not. */
    const char *const *stored_tables;
    const char *const *facts;
    const char *const *metric_prefixes; /* Not offered for --metric, except under --all. */
    const char *const *keyed_metrics;   /* Nor listed under "metrics" in JSON. */
    const char *private_metric_prefix;  /* Not offered even under --all. */

    const struct compared_table *compared;
    /* For --format=folded: a stored tree to use in place of the regions, and in `view` the summary
     * to read it with. PROFILE_NONE if this run has none. */
    uint32_t (*stacks)(const struct summary *summary, struct summary *view);
};

/* By order, ending with NULL. Not thread-safe. */
const struct report_mode *const *report_modes(void);

bool modes_show_table(const char *stored_name);
bool modes_show_fact(const char *name);
bool modes_show_metric(const char *name);
bool modes_hide_metric(const char *name);
/* Whether the reports have a key or column of their own for this metric. */
bool report_has_key_for(const char *metric);
bool modes_is_library_call(const struct profile_node *node);
bool modes_is_library_setup(const struct profile_node *node);

/* Fills and finishes the sheet. False when memory runs out. */
bool report_table_write(struct sheet *sheet, const struct report_table *table,
                        const struct summary *summary,
                        const struct render_options *options) MUST_CHECK;
