#include "modes/openmp/job/config.h"

#include "job/core/marks.h"
#include "modes/openmp/job/team.h"
#include "os/loaded.h"

/* The text is only searched. Parsing it could load plug-ins, in the middle of a runtime's start. */
static bool environment_has(const char *word) {
    const char *variable, *text = spec_from_environment(&variable);
    const char *found = text ? strstr(text, word) : NULL;
    return found && !has_prefix_any_case(found + strlen(word), "=false");
}

bool config_may_want_openmp(void) {
    if (SHARED_LOAD(team_channels) || environment_has("profile.openmp"))
        return true;

    const char *variable, *text = spec_from_environment(&variable);
    bool is_switched_off = text && strstr(text, "profile.openmp");
    return (environment_has("diagnose") && !is_switched_off) ||
           loaded_any_imports("ranktap_cali_ConfigManager");
}

bool config_start_slowly(void) {
    static bool has_looked;
    if (SHARED_LOAD(has_looked) || __atomic_exchange_n(&has_looked, true, __ATOMIC_RELAXED))
        return false;

    return environment_has("profile.openmp") && marks_thread() && SHARED_LOAD(team_channels);
}
