/* PETSc's log, whose interface changed in 3.20. One copy of PETSc is followed: the first found. */
#pragma once

#include "job/core/phases.h"

#include <link.h>

extern INTERNAL struct phase_source petsc_source;

struct petsc_log {
    /* Finds the library's symbols. False if it does not have this interface. */
    bool (*find)(const struct dl_phdr_info *library);
    /* Asks for the events, if that is possible now. True if they were not coming already. */
    bool (*listen)(void);
    int (*current_stage)(void);
    /* NULL for an unknown number. */
    const char *(*event_name)(int event);
    const char *(*stage_name)(int stage);
};

extern INTERNAL const struct petsc_log petsc_log_handlers, petsc_log_single;

/* A variable of the library. A program that uses it may hold the copy that counts. */
void *petsc_variable(const struct dl_phdr_info *library, const char *name);

/* Starts to follow the PETSc that holds this function, if none is followed yet, and renews the
 * request for events. Returns whether it is the one that is followed. */
bool petsc_follow(const void *function);

/* For the PETSc that is followed. */
void petsc_begin_event(int event);
void petsc_end_event(int event);
/* Until petsc_end_event, the event's visits are not counted. */
void petsc_hide_event(int event);
void petsc_push_stage(int stage);
void petsc_pop_stage(void);

/* Before 3.20: whether we have the log's only slot and share it with no logger. */
bool petsc_log_single_is_only_ours(void);
