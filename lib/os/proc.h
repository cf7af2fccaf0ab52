/* Files of /proc that are read again and again, through a descriptor that stays open.
 * Nothing here is a cancellation point. */
#pragma once

#include "base/kept_file.h"

#include <stdbool.h>
#include <stdint.h>

struct proc_file {
    struct kept_file kept;
    char content[]; /* From the latest read. */
};

/* Returns NULL and sets errno on failure. */
struct proc_file *proc_open(const char *path);
bool proc_read(struct proc_file *file) MUST_CHECK;
/* The number after `label`, such as "VmRSS:", in the latest read. */
bool proc_number(const struct proc_file *file, const char *label, uint64_t *number) MUST_CHECK;
/* From the latest read of a `schedstat` file: how long the thread ran, and queued for a CPU.
 * Returns false if the kernel keeps no such statistics. */
bool proc_schedule(const struct proc_file *file, uint64_t *ran_ns, uint64_t *queued_ns) MUST_CHECK;
/* The same for the main thread, now. */
bool proc_main_schedule(uint64_t *ran_ns, uint64_t *queued_ns) MUST_CHECK;
/* Accepts NULL. */
void proc_close(struct proc_file *file);
