#include "tools/report/findings/inquiry.h"

#include "table/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_RANGES = 4 };

struct finding *inquiry_report(struct inquiry *inquiry, enum finding_kind kind, uint32_t node,
                               profile_number saving_ns, const char *advice) {
    if (!(saving_ns >= inquiry->least_ns))
        return NULL;

    struct finding *finding = ARRAY_ADD(inquiry->findings->all);
    inquiry->failed |= !finding;
    if (!finding)
        return NULL;

    *finding = (struct finding){
        .kind = kind, .node = node, .saving_ns = fminl(saving_ns, inquiry->findings->run_ns)};
    text_printf(&finding->advice, "%s.", advice);
    return finding;
}

profile_number inquiry_explain(struct inquiry *inquiry, profile_number ns) {
    ns = fminl(fmaxl(ns, 0), inquiry->idle_ns - inquiry->explained_ns);
    inquiry->explained_ns += ns;
    return ns;
}

struct spread inquiry_time(const struct inquiry *inquiry, uint32_t node) {
    return summary_spread(inquiry->summary, node, inquiry->summary->time_metric);
}

struct spread inquiry_calls(const struct inquiry *inquiry, uint32_t node) {
    return summary_spread(inquiry->summary, node, inquiry->summary->calls_metric);
}

double inquiry_global(const struct inquiry *inquiry, const char *name) {
    const struct profile_global *global = profile_find_global(inquiry->profile, name);
    return global ? (double)spread_or_zero(strtod(global->value, NULL)) : 0;
}

uint32_t inquiry_costliest(const struct inquiry *inquiry, enum function_role role) {
    uint32_t best = PROFILE_ROOT;
    for (uint32_t node = profile_walk(inquiry->profile, PROFILE_ROOT, PROFILE_ROOT);
         node != PROFILE_NONE; node = profile_walk(inquiry->profile, PROFILE_ROOT, node)) {
        if (inquiry->roles[node] == role &&
            (best == PROFILE_ROOT ||
             inquiry_time(inquiry, node).avg > inquiry_time(inquiry, best).avg))
            best = node;
    }

    return best;
}

static void add_quantity(struct text *text, char initial, double value) {
    if (initial == 't')
        units_add_time(text, value);
    else if (initial == 'b')
        units_add_bytes(text, value);
    else if (initial == 'c')
        units_add_count(text, spread_count(value));
    else if (initial == 's')
        text_printf(text, "%.0f%%", 100 * value);
    else
        text_printf(text, "%.2f", value);
}

void finding_say(struct finding *finding, const char *format, ...) {
    struct text *text = &finding->evidence;
    va_list arguments;
    va_start(arguments, format);

    for (const char *brace; (brace = strchr(format, '{')); format = strchr(brace, '}') + 1) {
        text_add_bytes(text, format, (size_t)(brace - format));
        if (brace[1] == 'n') {
            text_add_printable(text, va_arg(arguments, const char *));
        } else if (brace[1] == 'r' || brace[1] == 'R') {
            text_printf(text, "%cank%s ", brace[1], finding->ranks.count == 1 ? "" : "s");
            units_add_ranks(text, &finding->ranks, SHOWN_RANGES);
        } else {
            add_quantity(text, brace[1], va_arg(arguments, double));
        }
    }

    text_add(text, format);
    va_end(arguments);
}
