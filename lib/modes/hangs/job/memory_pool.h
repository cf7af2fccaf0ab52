/* How much memory this process has, and how near it is to being killed for more. */
#pragma once

#include "os/proc.h"

/* Those that cannot be read are NULL. */
struct memory_files {
    struct proc_file *process, *node, *cgroup;
    uint64_t cgroup_limit_bytes;
};

/* The node's memory and swap, or a cgroup's allowance. What the kernel can take back, such as the
 * cache of files, does not count as used. */
struct memory_pool {
    uint64_t used_bytes, limit_bytes; /* Both 0 if they are not known. */
    bool is_cgroup;
};

/* Finds the tightest limit among the process's cgroup and those above it, in version 1 or 2. */
void memory_files_open(struct memory_files *files);

/* These allocate nothing, and do not open a file again that the program has closed. */
bool memory_read_resident(struct memory_files *files, uint64_t *bytes) MUST_CHECK;
/* The one with less left. */
struct memory_pool memory_read_pool(struct memory_files *files);
