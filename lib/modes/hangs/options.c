/* The options of the hangs mode, and what it looks for in the journals of a run. */
#include "modes/hangs/crash.h"
#include "modes/hangs/examine.h"
#include "spec/mode_options.h"
#include "spec/spec.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"hangs", RANKTAP_BOOL, NULL, "Keep in the journal what each rank waits for, to explain a hang, a crash or mismatched collectives"},
    {0}};
/* clang-format on */

static const struct option_rule rules[] = {{"hangs", NULL, spec_leaves_profile, "use spot"}, {0}};

static const struct option_value diagnose[] = {{"hangs", "true"}, {0}};

/* The stacks of ranks that are stuck or killed come from samples. */
static const struct option_implication implications[] = {
    {"sampling", "true", "hangs"},
    {"sample.clock", "mixed", "hangs"},
    {0},
};

/* Later ones see the verdicts of those before. */
static const struct examiner *const examiners[] = {&crash_examiner, &waits_examiner, NULL};

const struct mode_options hangs_options = {
    .name = "hangs",
    .help = "Why a job hangs or dies",
    .options = options,
    .rules = rules,
    .diagnose = diagnose,
    .implications = implications,
    .examiners = examiners,
};
