/* Stands in front of the few functions of PETSc whose calls its log does not pass on. Every call
 * goes on to PETSc, whose result is returned. */
#include "job/process/forwarding.h"
#include "modes/petsc/job/log.h"

enum { NOT_SUPPORTED = 56 }; /* PETSc's error, for a caller that has no such function. */

EXPORT int PetscInitialize(int *argc, char ***argv, const char *file, const char *help);
EXPORT int PetscLogStagePush(int stage);
EXPORT int PetscLogStagePop(void);
EXPORT int PetscLogEventDeactivatePush(int event);
EXPORT int PetscLogEventDeactivatePop(int event);
EXPORT int PetscLogSet(void *begin, void *end);
EXPORT int PetscLogIsActive(int *is_active);

/* PETSc pushes its main stage as it starts, but may have been linked to call itself directly. */
int PetscInitialize(int *argc, char ***argv, const char *file, const char *help) {
    static struct forwarding function = {.name = "PetscInitialize"};
    __typeof__(&PetscInitialize) real = FORWARDING_TARGET(function);
    int error = real ? real(argc, argv, file, help) : NOT_SUPPORTED;

    if (!error)
        petsc_follow((const void *)real);
    return error;
}

int PetscLogStagePush(int stage) {
    static struct forwarding function = {.name = "PetscLogStagePush"};
    __typeof__(&PetscLogStagePush) real = FORWARDING_TARGET(function);
    int error = real ? real(stage) : NOT_SUPPORTED;

    if (!error && petsc_follow((const void *)real))
        petsc_push_stage(stage);
    return error;
}

int PetscLogStagePop(void) {
    static struct forwarding function = {.name = "PetscLogStagePop"};
    __typeof__(&PetscLogStagePop) real = FORWARDING_TARGET(function);

    if (real && petsc_follow((const void *)real))
        petsc_pop_stage();
    return real ? real() : NOT_SUPPORTED;
}

int PetscLogEventDeactivatePush(int event) {
    static struct forwarding function = {.name = "PetscLogEventDeactivatePush"};
    __typeof__(&PetscLogEventDeactivatePush) real = FORWARDING_TARGET(function);
    int error = real ? real(event) : NOT_SUPPORTED;

    if (!error && petsc_follow((const void *)real))
        petsc_hide_event(event);
    return error;
}

int PetscLogEventDeactivatePop(int event) {
    static struct forwarding function = {.name = "PetscLogEventDeactivatePop"};
    __typeof__(&PetscLogEventDeactivatePop) real = FORWARDING_TARGET(function);
    int error = real ? real(event) : NOT_SUPPORTED;

    if (!error && petsc_follow((const void *)real))
        petsc_end_event(event);
    return error;
}

/* Before 3.20. PETSc sets no logger as it ends, and must then be left with none. */
int PetscLogSet(void *begin, void *end) {
    static struct forwarding function = {.name = "PetscLogSet"};
    __typeof__(&PetscLogSet) real = FORWARDING_TARGET(function);
    int error = real ? real(begin, end) : NOT_SUPPORTED;

    if (!error && begin && end)
        petsc_follow((const void *)real);
    return error;
}

/* A program that found a logger active would not start its own, and would print an empty log. */
int PetscLogIsActive(int *is_active) {
    static struct forwarding function = {.name = "PetscLogIsActive"};
    __typeof__(&PetscLogIsActive) real = FORWARDING_TARGET(function);
    int error = real ? real(is_active) : NOT_SUPPORTED;

    if (!error && petsc_follow((const void *)real) && petsc_log_single_is_only_ours())
        *is_active = 0;
    return error;
}
