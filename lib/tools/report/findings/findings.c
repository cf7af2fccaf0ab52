#include "tools/report/findings/findings.h"

#include "profile/user_code.h"
#include "table/function_name.h"
#include "table/row_path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_NAME = 16 }; /* Columns that a function keeps in a title. */

static const double LEAST_PERCENT = 5;
static const double LEAST_NS = 10e6; /* One turn of the scheduler can cost this much. */

const struct finding_kind load_imbalance_finding = {"load_imbalance", "Load imbalance"};
const struct finding_kind serial_section_finding = {"serial_section", "Serial section"};
const struct finding_kind moving_imbalance_finding = {"moving_imbalance", "Moving load imbalance"};
const struct finding_kind file_io_finding = {"file_io", "File I/O"};
const struct finding_kind small_messages_finding = {"small_messages", "Many small messages"};
const struct finding_kind hot_spot_finding = {"hot_spot", "A rank that everyone talks to"};

bool finding_is_uneven_work(const struct finding *finding) {
    return finding->kind == &load_imbalance_finding || finding->kind == &serial_section_finding;
}

void finding_set_code(struct finding *finding, const char *function, const char *location) {
    text_truncate(&finding->code.function, 0);
    text_add(&finding->code.function, function);
    text_truncate(&finding->code.location, 0);
    text_add(&finding->code.location, location);
}

static size_t width_less(size_t width, size_t used) { return width > used ? width - used : 0; }

/* An offset in a file is left to JSON: it would take the room of the function's name. */
void finding_add_code(struct text *text, const struct finding_code *code, size_t width) {
    const char *location = basename(text_string(&code->location));
    struct text line = {0};
    if (code_has_line(location)) {
        text_add(&line, " (");
        text_add_printable(&line, location);
        text_add_char(&line, ')');
    }

    size_t room = width_less(width, text_width(text_string(&line)));
    function_name_add(text, text_string(&code->function), room > LEAST_NAME ? room : LEAST_NAME);
    text_add(text, text_string(&line));

    text->failed |= line.failed;
    text_free(&line);
}

void finding_add_title(struct text *text, const struct finding *finding,
                       const struct profile *profile, size_t width) {
    size_t start = text->length, room = width_less(width, strlen(finding->kind->title) + 4);
    bool is_call = profile_is_mpi(profile, finding->node);
    bool is_in_region = finding->node != PROFILE_ROOT &&
                        (!is_call || profile->nodes.items[finding->node].parent != PROFILE_ROOT);

    text_add_printable(text, finding->kind->title);
    if (finding->node != PROFILE_ROOT) {
        text_add(text, is_call ? " at " : " in ");
        text_add_node_path(text, profile, finding->node, room);
    }

    if (finding->code.function.length && !is_in_region) {
        text_add(text, " in ");
        finding_add_code(text, &finding->code,
                         width_less(width, text_width(text_string(text) + start)));
    }
}

static int compare_findings(const void *left_item, const void *right_item) {
    const struct finding *left = left_item, *right = right_item;
    if (left->precedence != right->precedence)
        return COMPARE(right->precedence, left->precedence);

    int by_saving = COMPARE(spread_or_zero(right->saving_ns), spread_or_zero(left->saving_ns));
    if (by_saving)
        return by_saving;

    int by_kind = strcmp(left->kind->key, right->kind->key);
    return by_kind ? by_kind : COMPARE(left->node, right->node);
}

void findings_remove(struct findings *findings, uint32_t index) {
    struct finding *finding = &findings->all.items[index];
    rank_set_free(&finding->ranks);
    text_free(&finding->evidence);
    text_free(&finding->advice);
    text_free(&finding->details);
    text_free(&finding->code.function);
    text_free(&finding->code.location);
    text_free(&finding->file);

    *finding = findings->all.items[--findings->all.count];
}

static void keep_first(struct findings *findings, uint32_t count) {
    while (findings->all.count > count)
        findings_remove(findings, findings->all.count - 1);
}

bool findings_have(const struct findings *findings, const struct finding_kind *kind,
                   const char *function) {
    for (uint32_t i = 0; i < findings->all.count; i++) {
        const struct finding *finding = &findings->all.items[i];
        if (finding->kind == kind &&
            (!function || strcmp(text_string(&finding->code.function), function) == 0))
            return true;
    }

    return false;
}

bool findings_explain_ending(const struct findings *findings) {
    return findings->all.count && findings->all.items[0].precedence;
}

profile_number findings_least_ns(profile_number run_ns) {
    return fmaxl(run_ns * LEAST_PERCENT / 100, LEAST_NS);
}

bool findings_keep_best(struct findings *findings) {
    bool failed = false;
    ARRAY_SORT(findings->all, compare_findings);
    keep_first(findings, FINDINGS_LIMIT);

    for (uint32_t i = 0; i < findings->all.count; i++) {
        const struct finding *finding = &findings->all.items[i];
        failed |= finding->evidence.failed || finding->advice.failed || finding->ranks.failed ||
                  finding->code.function.failed || finding->code.location.failed ||
                  finding->details.failed || finding->file.failed;
    }

    return !failed;
}

void findings_free(struct findings *findings) {
    keep_first(findings, 0);
    free(findings->all.items);
    arena_free(&findings->memory);
    *findings = (struct findings){0};
}
