#include "modes/hangs/job/memory_pool.h"

#include "base/digits.h"
#include "base/text.h"

#include <unistd.h>

#define NO_LIMIT_BYTES (UINT64_C(1) << 60) /* Version 1 gives a huge number for none. */

struct hierarchy {
    const char *line_mark; /* In /proc/self/cgroup, before the path. */
    const char *root, *limit_file;
};

static const struct hierarchy hierarchies[] = {
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
    {"0::", "/sys/fs/cgroup", "memory.max"},
};

/* 0 if there is none. */
static uint64_t read_limit(const char *folder, const char *name) {
    struct text path = {0};
    uint64_t bytes = 0;
    text_printf(&path, "%s/%s", folder, name);

    struct proc_file *file = proc_open(text_string(&path));
    if (file && proc_read(file))
        digits_read(file->content, &bytes);

    proc_close(file);
    text_free(&path);
    return bytes < NO_LIMIT_BYTES ? bytes : 0;
}

/* In a container the path may not exist, and the root is the process's own cgroup. */
static void find_tightest(struct memory_files *files, const struct hierarchy *hierarchy,
                          const char *own_path) {
    struct text folder = {0}, statistics = {0};
    text_printf(&folder, "%s%.*s/", hierarchy->root, (int)strcspn(own_path, "\n"), own_path);

    while (!folder.failed && folder.length > strlen(hierarchy->root)) {
        text_truncate(&folder, (size_t)(strrchr(folder.bytes, '/') - folder.bytes));
        uint64_t limit_bytes = read_limit(folder.bytes, hierarchy->limit_file);
        if (!limit_bytes || (files->cgroup_limit_bytes && limit_bytes > files->cgroup_limit_bytes))
            continue;

        files->cgroup_limit_bytes = limit_bytes;
        text_truncate(&statistics, 0);
        text_printf(&statistics, "%s/memory.stat", folder.bytes);
    }

    if (statistics.length)
        files->cgroup = proc_open(text_string(&statistics));
    text_free(&statistics);
    text_free(&folder);
}

void memory_files_open(struct memory_files *files) {
    *files = (struct memory_files){.process = proc_open("/proc/self/statm"),
                                   .node = proc_open("/proc/meminfo")};

    struct proc_file *memberships = proc_open("/proc/self/cgroup");
    bool is_read = memberships && proc_read(memberships);
    for (size_t i = 0; is_read && !files->cgroup && i < COUNT_OF(hierarchies); i++) {
        const char *line = strstr(memberships->content, hierarchies[i].line_mark);
        if (line)
            find_tightest(files, &hierarchies[i], line + strlen(hierarchies[i].line_mark));
    }

    proc_close(memberships);
}

static bool read_again(struct proc_file *file) {
    return file && kept_file_is_open(&file->kept) && proc_read(file);
}

static uint64_t number_after(const struct proc_file *file, const char *label) {
    uint64_t number;
    return proc_number(file, label, &number) ? number : 0;
}

/* The file's second number counts the resident pages. */
bool memory_read_resident(struct memory_files *files, uint64_t *bytes) {
    if (!read_again(files->process))
        return false;

    *bytes = number_after(files->process, " ") * (uint64_t)sysconf(_SC_PAGESIZE);
    return true;
}

static struct memory_pool read_node(struct proc_file *file) {
    uint64_t available_kib;
    if (!read_again(file) || !proc_number(file, "MemAvailable:", &available_kib))
        return (struct memory_pool){0};

    uint64_t total_kib = number_after(file, "MemTotal:") + number_after(file, "SwapTotal:");
    uint64_t free_kib = available_kib + number_after(file, "SwapFree:");
    uint64_t used_kib = total_kib > free_kib ? total_kib - free_kib : 0;
    return (struct memory_pool){used_kib * 1024, total_kib * 1024, false};
}

static struct memory_pool read_cgroup(struct proc_file *file, uint64_t limit_bytes) {
    if (!read_again(file))
        return (struct memory_pool){0};

    /* Version 2 begins with "anon". */
    uint64_t used_bytes = number_after(file, "\ntotal_rss ") + number_after(file, "\ntotal_shmem ");
    if (has_prefix(file->content, "anon "))
        used_bytes = number_after(file, "anon ") + number_after(file, "\nshmem ");
    return (struct memory_pool){used_bytes < limit_bytes ? used_bytes : limit_bytes, limit_bytes,
                                true};
}

struct memory_pool memory_read_pool(struct memory_files *files) {
    struct memory_pool node = read_node(files->node);
    struct memory_pool cgroup = read_cgroup(files->cgroup, files->cgroup_limit_bytes);
    if (!node.limit_bytes || !cgroup.limit_bytes)
        return node.limit_bytes ? node : cgroup;

    bool node_has_less =
        node.limit_bytes - node.used_bytes < cgroup.limit_bytes - cgroup.used_bytes;
    return node_has_less ? node : cgroup;
}
