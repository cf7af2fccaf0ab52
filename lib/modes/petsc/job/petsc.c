/* Turns PETSc's stages and events into regions, and counts them as -log_view does. */
#include "job/core/job_mode.h"
#include "job/core/runtime.h"
#include "modes/petsc/job/log.h"
#include "os/loaded.h"

#include <sys/auxv.h>

enum { EVENT_LIMIT = 4096, MAIN_STAGE = 0 };

struct phase_source petsc_source = {.option = "profile.petsc"};

/* Some names are padded, to look right in -log_view's flat table. */
static void remove_padding(char *name) {
    size_t start = strspn(name, " "), end = strlen(name);
    while (end > start && name[end - 1] == ' ')
        end--;

    memmove(name, name + start, end - start);
    name[end - start] = '\0';
}

static struct phase_kind events = {.attribute = "petsc.event", .make_readable = remove_padding};
static struct phase_kind stages = {.attribute = "petsc.stage"};

static bool is_chosen;
static struct dl_phdr_info library;
static const struct petsc_log *log_in_use; /* Set once `library` is. */
static uint16_t event_phases[EVENT_LIMIT];

void *petsc_variable(const struct dl_phdr_info *object, const char *name) {
    struct dl_phdr_info program;
    void *copy = loaded_find_holder((const void *)getauxval(AT_PHDR), &program)
                     ? loaded_symbol(&program, name)
                     : NULL;
    return copy ? copy : loaded_symbol(object, name);
}

static void choose_library(const void *function) {
    if (__atomic_exchange_n(&is_chosen, true, __ATOMIC_RELAXED) ||
        !loaded_find_holder(function, &library))
        return;

    if (petsc_log_handlers.find(&library))
        PUBLISH(log_in_use, &petsc_log_handlers);
    else if (petsc_log_single.find(&library))
        PUBLISH(log_in_use, &petsc_log_single);
}

static bool follow(const void *function) {
    if (!SHARED_LOAD(is_chosen))
        choose_library(function);

    const struct petsc_log *log = ACQUIRE(log_in_use);
    if (!log || !loaded_segment(&library, PT_LOAD, function))
        return false;

    /* PETSc may have been finalized and started again, with other numbers. */
    if (log->listen())
        memset(event_phases, 0, sizeof event_phases);
    return true;
}

bool petsc_follow(const void *function) {
    return phases_are_wanted(&petsc_source) && follow(function);
}

OUT_OF_LINE static uint32_t name_event(int event) {
    const char *name = log_in_use->event_name(event);
    uint32_t phase = name ? phase_named(&events, name) : PHASE_NONE;
    SHARED_STORE(event_phases[event], (uint16_t)phase);
    return phase;
}

HOT_INLINE uint32_t phase_of(int event) {
    if (UNLIKELY(event < 0 || event >= EVENT_LIMIT))
        return PHASE_NONE;

    uint32_t phase = SHARED_LOAD(event_phases[event]);
    return LIKELY(phase != PHASE_NONE) ? phase : name_event(event);
}

/* An event inside itself, as a solver in a preconditioner is, counts once in each stage. */
void petsc_begin_event(int event) {
    uint32_t phase = phase_of(event);
    if (phase != PHASE_NONE)
        phases_begin_outermost(phase, (uintptr_t)log_in_use->current_stage());
}

void petsc_hide_event(int event) {
    uint32_t phase = phase_of(event);
    if (phase != PHASE_NONE)
        phases_begin_hidden(phase, (uintptr_t)log_in_use->current_stage());
}

void petsc_end_event(int event) {
    uint32_t phase = phase_of(event);
    if (phase != PHASE_NONE)
        phases_end(phase);
}

/* The main stage is the whole run, and would only indent everything. */
void petsc_push_stage(int stage) {
    const char *name = stage == MAIN_STAGE ? NULL : log_in_use->stage_name(stage);
    phases_begin(name ? phase_named(&stages, name) : PHASE_NONE, (uintptr_t)&stages);
}

void petsc_pop_stage(void) { phases_end_in((uintptr_t)&stages); }

/* For a ConfigManager that starts after PETSc, and where our wrappers are not in effect. Only the
 * program's own libraries are sure to stay loaded, so it must be the program that uses PETSc. */
static void follow_linked_petsc(void) {
    struct dl_phdr_info program, petsc;
    if (loaded_find_holder((const void *)getauxval(AT_PHDR), &program) &&
        loaded_imports(&program, "PetscFinalize") && loaded_find_definer("PetscFinalize", &petsc))
        follow(loaded_symbol(&petsc, "PetscFinalize"));
}

static bool petsc_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                       void **state) {
    (void)host, (void)state;
    if (!phases_open(&petsc_source, channel))
        return false;

    follow_linked_petsc();
    return true;
}

static const struct ranktap_mode petsc_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "petsc", .open = petsc_open};

const struct job_mode petsc_job = {.order = 90, .mode = &petsc_mode};
