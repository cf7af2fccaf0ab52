/* The options of the hangs mode, and what it looks for in the journals of a run. */
#include "modes/hangs/crash.h"
#include "modes/hangs/examine.h"
#include "modes/hangs/timeout_option.h"
#include "spec/mode_options.h"
#include "spec/spec.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"hangs", RANKTAP_BOOL, NULL, "Keep in the journal what each rank waits for, to explain a hang, a crash or mismatched collectives"},
    {"hangs.timeout", RANKTAP_TEXT, NULL, "When no rank has made progress for this long, such as 90s or 10m, save the journals and print the diagnosis"},
    {"hangs.abort", RANKTAP_BOOL, NULL, "End the job after that diagnosis"},
    {0}};
/* clang-format on */

static bool keeps_state(const struct spec_channel *channel) {
    return spec_enabled(channel, "hangs") && spec_leaves_profile(channel);
}

static bool has_timeout(const struct spec_channel *channel) {
    return spec_is_set(channel, "hangs.timeout");
}

static const struct option_rule rules[] = {
    {"hangs", NULL, spec_leaves_profile, "use spot"},
    {"hangs.timeout", timeout_option_check, keeps_state, "use spot, with 'hangs'"},
    {"hangs.abort", NULL, has_timeout, "add 'hangs.timeout=10m'"},
    {0},
};

static const struct option_value diagnose[] = {{"hangs", "true"}, {0}};

/* The stacks of ranks that are stuck or killed come from samples. */
static const struct option_implication implications[] = {
    {"hangs", "true", "hangs.timeout"},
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
