#include "job/core/phase_sources.h"

#include "job/core/job.h"
#include "job/core/marks.h"
#include "os/loaded.h"
#include "spec/environment.h"
#include "spec/parse.h"

#include <stdlib.h>
#include <unistd.h>

static enum phase_request stronger(enum phase_request request, const struct spec_channel *spec,
                                   const char *option) {
    if (!spec_enabled(spec, option))
        return request;
    return request == PHASES_BY_OPTION || spec_is_set(spec, option) ? PHASES_BY_OPTION
                                                                    : PHASES_BY_DIAGNOSE;
}

static enum phase_request request_of_environment(const char *option) {
    enum phase_request request = PHASES_NOT_REQUESTED;
    struct spec spec = {.modes = spec_no_plugins};
    const char *variable, *text = spec_from_environment(&variable);

    if (text)
        spec_parse(&spec, text);
    for (uint32_t i = 0; i < spec.channels.count; i++)
        request = stronger(request, &spec.channels.items[i], option);

    spec_free(&spec);
    return request;
}

enum phase_request phases_request(const struct phase_source *source) {
    enum phase_request request = PHASES_NOT_REQUESTED;
    struct guard guard;
    if (SHARED_LOAD(runtime_epoch) == EPOCH_UNCONFIGURED) {
        guard_enter(&guard);
        request = request_of_environment(source->option);
        guard_leave(&guard);
    } else if (runtime_enter(&guard)) {
        for (uint32_t i = 0; i < runtime.channels.count; i++)
            request = stronger(request, runtime.channels.items[i]->spec, source->option);
        runtime_leave(&guard);
    }

    return request;
}

/* Every child inherits the config. A helper that merely uses a framework must not write a profile
 * in place of the job's. */
static bool is_the_profiled_program(void) {
    return environment_started_by_run() || job_ops.mpi_init_expected();
}

/* Unless a config has opened meanwhile. */
static void change_demand(struct phase_source *source, enum phase_demand from,
                          enum phase_demand to) {
    __atomic_compare_exchange(&source->demand, &from, &to, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
}

bool phases_decide(struct phase_source *source) {
    int saved_errno = errno;
    if (runtime.forked || busy_now())
        return false;

    if (SHARED_LOAD(source->demand) == PHASES_UNDECIDED) {
        bool starts = SHARED_LOAD(runtime_epoch) == EPOCH_UNCONFIGURED &&
                      phases_request(source) != PHASES_NOT_REQUESTED && is_the_profiled_program();
        change_demand(source, PHASES_UNDECIDED, starts ? PHASES_START_CONFIG : PHASES_UNWANTED);
    }

    if (SHARED_LOAD(source->demand) == PHASES_START_CONFIG) {
        (void)marks_thread();
        if (SHARED_LOAD(runtime_epoch) != EPOCH_UNCONFIGURED)
            change_demand(source, PHASES_START_CONFIG, PHASES_UNWANTED);
    }

    errno = saved_errno;
    return SHARED_LOAD(source->demand) == PHASES_WANTED;
}

void phases_choose(struct phase_source *source) {
    (void)marks_thread(); /* Starts the config, which may switch the phases off. */
    if (!SHARED_LOAD(source->is_switched_off))
        SHARED_STORE(source->demand, PHASES_WANTED);
}

bool phases_open(struct phase_source *source, const struct ranktap_channel *channel) {
    bool is_wanted = spec_enabled(channel->spec, source->option);
    if (is_wanted)
        SHARED_STORE(source->demand, PHASES_WANTED);
    else if (spec_is_set(channel->spec, source->option))
        SHARED_STORE(source->is_switched_off, true);
    return is_wanted;
}

const char *phases_library_path(void) {
    struct dl_phdr_info self;
    return loaded_find_holder(&runtime, &self) && *self.dlpi_name ? self.dlpi_name : NULL;
}

bool phases_library_is_in(const char *variable) {
    /* Not getenv, through which a mode may offer this library. */
    const char *value = secure_getenv(variable);
    return value && strstr(value, "libranktap.so");
}
