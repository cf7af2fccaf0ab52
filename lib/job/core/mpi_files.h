/* Tells one mode of MPI's file calls. Its functions run inside the call's frame, on its thread, and
 * must preserve errno. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

enum mpi_file_action {
    FILE_CALL_OPENS,
    FILE_CALL_CLOSES,
    FILE_CALL_READS,
    FILE_CALL_WRITES,
    FILE_CALL_SYNCS,
    FILE_CALL_ASKS,    /* For the size. */
    FILE_CALL_CHANGES, /* The size or the view, or deletes it. */
};

/* A call that has succeeded. */
struct mpi_file_call {
    enum mpi_file_action action;
    int file;         /* From `number_of`, unless there is a path. */
    const char *path; /* As the program gave it, or NULL. */
    uint64_t handle;  /* Of a file that is opened. */
    uint64_t bytes;
    bool only_begins;  /* A later call ends the transfer, and has its bytes. */
    bool ends_earlier; /* This is that later call. */
};

struct mpi_file_listener {
    /* What stands for the file in the call that the thread is in. With `closes`, the handle may
     * be another file's next. */
    int (*number_of)(uint64_t handle, bool closes);
    void (*take)(const struct mpi_file_call *call);
};

/* NULL until a mode sets it, for good. That mode must ask for MPI's messages. */
extern INTERNAL const struct mpi_file_listener *mpi_file_listener;
