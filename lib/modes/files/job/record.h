/* Adds file operations to the thread's tree, under their file and their site.
 *
 * This may run anywhere that read and write may. A repeated operation takes no lock and makes no
 * system call; the first of its kind runs on a spare stack, with signals blocked. */
#pragma once

#include "job/core/thread.h"
#include "modes/files/job/known_files.h"
#include "modes/files/names.h"

enum interface { BY_POSIX, BY_STDIO, BY_UNBUFFERED_STDIO, BY_INDEPENDENT_MPI, BY_COLLECTIVE_MPI };

struct file_operation {
    /* Its numbers need come with only one operation of each descriptor. */
    struct known_file file;
    enum operation kind;
    enum interface interface;
    uintptr_t floor; /* The end of the wrapper's frame. */
    uint64_t ticks, bytes;
    uint64_t slow_since_ticks; /* When ranktap began to find the file's name, or 0. */
    bool only_begins;          /* It adds time to a transfer that another call will count. */
    bool ends_line;
};

/* For the mode's open. */
void record_declare(const struct ranktap_host *host, struct ranktap_channel *channel);

/* Whether the caller is the process that opened the mode, and no child that shares its memory.
 * Makes a system call. */
bool record_is_own_process(void);

/* Preserves errno. */
void record_operation(const struct file_operation *operation);

/* These two need the runtime's lock. */

/* A channel has just started on this thread. */
void record_note_start(void);
/* Counts a write that is yet to come, outside all regions and with no site. Returns false, and does
 * not, on another thread than that. */
bool record_later_write(const struct file_operation *operation);

/* The lead thread's time on files outside MPI. For any thread. */
uint64_t record_lead_ticks(void);
