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
/* Accepts NULL. */
void proc_close(struct proc_file *file);
