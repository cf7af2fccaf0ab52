/* The hangs mode in reports: the verdicts that the profile holds become its first findings. */
#include "modes/hangs/crash_records.h"
#include "modes/hangs/history_fact.h"
#include "modes/hangs/verdict.h"
#include "tools/report/findings/diagnosis.h"
#include "tools/report/mode.h"

#include <math.h>

static void add_finding(struct diagnosis *diagnosis, const struct verdict *verdict) {
    static struct finding_kind kinds[VERDICT_KINDS];
    struct finding_kind *kind = &kinds[verdict->kind];
    *kind = (struct finding_kind){verdict_key(verdict->kind), verdict_title(verdict->kind)};

    struct finding *finding =
        diagnosis_add(diagnosis, kind, PROFILE_ROOT, NAN, text_string(&verdict->advice));
    if (!finding)
        return;

    rank_set_add_all(&finding->ranks, &verdict->ranks);
    finding_set_code(finding, text_string(&verdict->function), text_string(&verdict->location));
    text_add(&finding->evidence, text_string(&verdict->evidence));
    text_add(&finding->details, text_string(&verdict->details));
}

static void find_verdicts(struct diagnosis *diagnosis) {
    struct findings *findings = diagnosis->findings;
    struct verdicts verdicts = verdicts_read(diagnosis->profile);
    struct text note = {0};

    for (uint32_t i = 0; i < verdicts.all.count; i++) {
        const struct verdict *verdict = &verdicts.all.items[i];
        if (verdict->kind == VERDICT_NOTE)
            text_printf(&note, "%s%s", note.length ? " " : "", text_string(&verdict->evidence));
        else
            add_finding(diagnosis, verdict);
    }

    if (note.length)
        findings->note = arena_copy(&findings->memory, text_string(&note));

    diagnosis->failed |= verdicts.failed || note.failed;
    text_free(&note);
    verdicts_free(&verdicts);
}

const struct report_mode hangs_report = {
    .name = "hangs",
    .order = 1,
    .find = {[STAGE_ENDING] = find_verdicts},
    .facts = (const char *const[]){FACT_VERDICTS, FACT_HISTORIES, FACT_EXCEPTION, NULL},
};
