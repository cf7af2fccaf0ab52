/* Compares the bytes that passed the wrappers with the kernel's count for the process. That has
 * pipes, sockets and system files too, so every descriptor counts here. */
#pragma once

#include "job/core/channel.h"
#include "modes/files/names.h"
#include "os/proc.h"

extern INTERNAL uint64_t kernel_check_seen[2];

/* `kind` is a read or a write. Safe in a signal handler. */
static inline void kernel_check_count(enum operation kind, uint64_t bytes) {
    __atomic_fetch_add(&kernel_check_seen[kind], bytes, __ATOMIC_RELAXED);
}

/* Totals that rise, for reads and for writes. */
struct kernel_reading {
    uint64_t kernel[2], seen[2];
};

struct kernel_check {
    struct proc_file *file; /* NULL if the kernel keeps no count. */
    struct kernel_reading first, last;
    bool has_ended; /* `last` is final. */
};

void kernel_check_open(struct kernel_check *check);
/* Leaves out all that came before. */
void kernel_check_begin(struct kernel_check *check);
void kernel_check_end(struct kernel_check *check);
/* For a flush. */
void kernel_check_store(struct kernel_check *check, struct ranktap_channel *channel);
void kernel_check_close(struct kernel_check *check);
