#include "tools/report/findings/diagnosis.h"

#include "profile/prices.h"
#include "table/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct finding *diagnosis_add(struct diagnosis *diagnosis, const struct finding_kind *kind,
                              uint32_t node, profile_number saving_ns, const char *advice) {
    struct finding *finding = ARRAY_ADD(diagnosis->findings->all);
    if (!finding) {
        diagnosis->failed = true;
        return NULL;
    }

    if (saving_ns > diagnosis->findings->run_ns)
        saving_ns = diagnosis->findings->run_ns;

    *finding = (struct finding){
        .kind = kind, .node = node, .slowest_rank = PROFILE_NONE, .saving_ns = saving_ns};
    text_add_printable(&finding->advice, advice);
    text_add_char(&finding->advice, '.');
    return finding;
}

struct finding *diagnosis_report(struct diagnosis *diagnosis, const struct finding_kind *kind,
                                 uint32_t node, profile_number saving_ns, const char *advice) {
    if (!(saving_ns >= diagnosis->least_ns))
        return NULL;
    return diagnosis_add(diagnosis, kind, node, saving_ns, advice);
}

void diagnosis_add_peers(struct diagnosis *diagnosis, const struct rank_set *ranks) {
    struct summary *view = ARRAY_ADD(diagnosis->peers);
    diagnosis->failed |= !view || !summary_view_of_ranks(view, diagnosis->profile, ranks);
}

const struct summary *diagnosis_peers_of(const struct diagnosis *diagnosis, uint32_t rank) {
    for (uint32_t i = 0; i < diagnosis->peers.count; i++) {
        if (rank_set_has(&diagnosis->peers.items[i].only, rank))
            return &diagnosis->peers.items[i];
    }

    return diagnosis->summary;
}

profile_number diagnosis_explain(struct diagnosis *diagnosis, profile_number ns) {
    ns = fminl(fmaxl(ns, 0), diagnosis->idle_ns - diagnosis->explained_ns);
    diagnosis->explained_ns += ns;
    return ns;
}

profile_number diagnosis_unexplained_ns(const struct diagnosis *diagnosis, profile_number ns,
                                        profile_number transfer_ns) {
    if (diagnosis->crowded)
        return transfer_ns;
    return fmaxl(transfer_ns, fminl(ns, diagnosis->findings->run_ns) - 2 * diagnosis->explained_ns);
}

struct spread diagnosis_time(const struct diagnosis *diagnosis, uint32_t node) {
    return summary_spread(diagnosis->summary, node, diagnosis->summary->time_metric);
}

struct spread diagnosis_calls(const struct diagnosis *diagnosis, uint32_t node) {
    return summary_spread(diagnosis->summary, node, diagnosis->summary->calls_metric);
}

double diagnosis_global(const struct diagnosis *diagnosis, const char *name) {
    const struct profile_global *global = profile_find_global(diagnosis->profile, name);
    return global ? (double)spread_or_zero(strtod(global->value, NULL)) : 0;
}

void diagnosis_add_calls(const struct diagnosis *diagnosis, struct calls *calls, uint32_t node) {
    profile_number ns = spread_or_zero(diagnosis_time(diagnosis, node).avg);
    calls->count += spread_or_zero(diagnosis_calls(diagnosis, node).avg);
    calls->ns += ns;

    if (ns > calls->costliest_ns) {
        calls->costliest_ns = ns;
        calls->costliest = node;
    }
}

uint32_t diagnosis_costliest(const struct diagnosis *diagnosis, enum function_role role) {
    uint32_t best = PROFILE_ROOT;
    for (uint32_t node = profile_walk(diagnosis->profile, PROFILE_ROOT, PROFILE_ROOT);
         node != PROFILE_NONE; node = profile_walk(diagnosis->profile, PROFILE_ROOT, node)) {
        if (diagnosis->roles[node] == role &&
            (best == PROFILE_ROOT ||
             diagnosis_time(diagnosis, node).avg > diagnosis_time(diagnosis, best).avg))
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

void evidence_add(struct finding *finding, const char *format, ...) {
    struct text *text = &finding->evidence;
    va_list arguments;
    va_start(arguments, format);

    for (const char *brace; (brace = strchr(format, '{')); format = strchr(brace, '}') + 1) {
        text_add_bytes(text, format, (size_t)(brace - format));
        if (brace[1] == 'n') {
            text_add_printable(text, va_arg(arguments, const char *));
        } else if (brace[1] == 'r' || brace[1] == 'R') {
            units_add_rank_words(text, &finding->ranks, brace[1] == 'R');
        } else {
            add_quantity(text, brace[1], va_arg(arguments, double));
        }
    }

    text_add(text, format);
    va_end(arguments);
}

profile_number diagnosis_untimed_ns(const struct diagnosis *diagnosis, profile_number calls) {
    const double pairs_of_clock_reads = 1.25;
    return fminl(calls * pairs_of_clock_reads * diagnosis_global(diagnosis, GLOBAL_CLOCK_PAIR),
                 spread_or_zero(diagnosis->summary->compute_time.avg));
}
