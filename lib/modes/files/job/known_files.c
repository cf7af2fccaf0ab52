/* System calls are made directly, so that no wrapper sees them: ours, a tool's or a sanitizer's. */
#include "modes/files/job/known_files.h"

#include "base/digits.h"
#include "base/hash.h"
#include "job/core/runtime.h"
#include "modes/files/job/spare_stack.h"
#include "profile/model.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PATTERN_LIMIT = 512,
    PATTERNS_PER_FOLDER = 128,
    SUFFIXES_PER_FOLDER = 16, /* For the further files of a folder. */
    SUFFIX_LIMIT = 12,
    SLOTS = 4 * PATTERN_LIMIT,
    POOL_BYTES = 256 << 10,
    PATH_ROOM = PATH_MAX + 32,
};

struct pattern {
    uint64_t hash;
    char name[];
};

/* Too large for a signal handler's stack. */
struct buffers {
    char path[PATH_MAX], pattern[PATH_ROOM];
    struct statx status;
};

_Static_assert(sizeof(struct buffers) <= SPARE_BYTES, "they fit in spare memory");

static char run_folder[PATH_MAX];
static uint32_t folder_changes;

static const struct pattern *slots[SLOTS];
static _Alignas(struct pattern) char pool[POOL_BYTES];
static uint32_t pool_used, pattern_count;
static uint32_t folder_counts[4 * SLOTS]; /* By a hash: two folders may share one. */

const char *known_files_start(void) {
    if (!getcwd(run_folder, sizeof run_folder) || strcmp(run_folder, "/") == 0)
        *run_folder = '\0';
    return run_folder;
}

void known_files_notice_new_folder(void) {
    __atomic_add_fetch(&folder_changes, 1, __ATOMIC_RELAXED);
}

static const struct pattern *store_pattern(const char *name, uint64_t hash) {
    size_t length = strlen(name) + 1;
    uint32_t bytes = (uint32_t)(sizeof(struct pattern) + (length + 7) / 8 * 8);
    if (SHARED_LOAD(pool_used) + bytes > POOL_BYTES)
        return NULL;

    uint32_t start = __atomic_fetch_add(&pool_used, bytes, __ATOMIC_RELAXED);
    if (start + bytes > POOL_BYTES)
        return NULL;

    /* A program's ThreadSanitizer would see a memcpy, but not how it is published. */
    struct pattern *pattern = (struct pattern *)(pool + start);
    pattern->hash = hash;
    for (size_t i = 0; i < length; i++)
        SHARED_STORE(pattern->name[i], name[i]);
    return pattern;
}

/* The pattern's number. A new one is added only while its folder has fewer than `limit`. */
static uint32_t find_pattern(const char *name, uint32_t *folder_count, uint32_t limit) {
    uint64_t hash = hash_string(0, name);
    const struct pattern *made = NULL;

    for (uint32_t slot = hash % SLOTS;; slot = (slot + 1) % SLOTS) {
        const struct pattern *found = ACQUIRE(slots[slot]);
        if (!found) {
            bool has_room =
                SHARED_LOAD(*folder_count) < limit && SHARED_LOAD(pattern_count) < PATTERN_LIMIT;
            if (!made && !(has_room && (made = store_pattern(name, hash))))
                return FILE_UNKNOWN;

            if (__atomic_compare_exchange_n(&slots[slot], &found, made, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_ACQUIRE)) {
                __atomic_fetch_add(&pattern_count, 1, __ATOMIC_RELAXED);
                __atomic_fetch_add(folder_count, 1, __ATOMIC_RELAXED);
                found = made;
            }
        }

        if (found->hash == hash)
            return FILE_OTHERS + 1 + slot;
    }
}

const char *known_file_name(uint32_t number) {
    return number > FILE_OTHERS ? ACQUIRE(slots[number - FILE_OTHERS - 1])->name : PROFILE_OTHERS;
}

/* The pattern of the path in `buffers`, if its last part were another. */
static struct known_file try_name(struct buffers *buffers, const char *path, const char *name,
                                  const char *suffix, uint32_t limit) {
    struct known_file file;
    char *pattern = buffers->pattern;
    char *folder_end = mempcpy(pattern, path, (size_t)(basename(path) - path));
    stpcpy(stpcpy(folder_end, name), suffix);
    pattern_make(pattern, &file.numbers);

    char *last_part = basename(pattern), first = *last_part;
    *last_part = '\0';
    uint32_t *folder_count = &folder_counts[hash_string(0, pattern) % COUNT_OF(folder_counts)];
    *last_part = first;

    file.number = find_pattern(pattern, folder_count, limit);
    return file;
}

/* For the absolute path in `buffers`. */
static struct known_file find_file(struct buffers *buffers) {
    if (*buffers->path != '/' || pattern_is_left_out(buffers->path, run_folder))
        return (struct known_file){.number = FILE_LEFT_OUT};

    const char *within = pattern_path_within(buffers->path, run_folder);
    const char *path = within ? within : buffers->path;
    const char *name = basename(path), *suffix = strrchr(name, '.');

    struct known_file file = try_name(buffers, path, name, "", PATTERNS_PER_FOLDER);
    if (!file.number && suffix && strlen(suffix) <= SUFFIX_LIMIT)
        file = try_name(buffers, path, PROFILE_OTHERS, suffix,
                        PATTERNS_PER_FOLDER + SUFFIXES_PER_FOLDER);
    if (!file.number)
        file = try_name(buffers, path, PROFILE_OTHERS, "", UINT32_MAX);
    return file.number ? file : (struct known_file){.number = FILE_OTHERS};
}

/* Returns the length, or 0. */
static size_t read_path(int descriptor, char path[PATH_MAX]) {
    static const char folder[] = "/proc/thread-self/fd/";
    char digits[DIGITS_LIMIT + 1] = "", link[sizeof folder + DIGITS_LIMIT];
    stpcpy(stpcpy(link, folder), digits_write(digits + DIGITS_LIMIT, (unsigned)descriptor));

    long length = syscall(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    length = length > 0 ? length : 0;
    path[length] = '\0';
    return (size_t)length;
}

static struct known_file at_link(struct buffers *buffers, int descriptor) {
    static const char deleted[] = " (deleted)";
    char *path = buffers->path;
    size_t length = read_path(descriptor, path);
    if (length > strlen(deleted) && strcmp(path + length - strlen(deleted), deleted) == 0)
        path[length - strlen(deleted)] = '\0';
    return length ? find_file(buffers) : (struct known_file){.number = FILE_OTHERS};
}

/* Reading the link costs more than the open. It is spared if the same name led to the same inode
 * before, in this epoch: the file's numbers have been recorded then too. The working folder must be
 * the same as well, since a new file often gets the inode of a deleted one. */
static struct known_file at_link_or_recent(struct buffers *buffers, int descriptor,
                                           const char *opened_as) {
    static uint64_t recent[256]; /* A hash, whose lowest bits are the file's number. */
    const uint64_t number_bits = 2 * SLOTS - 1;
    const struct statx *status = &buffers->status;

    uint64_t device = (uint64_t)status->stx_dev_major << 20 ^ status->stx_dev_minor;
    uint64_t seed = (device << 32 ^ SHARED_LOAD(runtime_epoch)) * HASH_MULTIPLIER + status->stx_ino;
    seed = seed * HASH_MULTIPLIER + SHARED_LOAD(folder_changes);

    uint64_t hash = hash_string(seed, opened_as) * HASH_MULTIPLIER & ~number_bits;
    uint64_t *slot = &recent[hash >> 56], found = ACQUIRE(*slot);
    if ((found & ~number_bits) == hash)
        return (struct known_file){.number = (uint32_t)(found & number_bits)};

    struct known_file file = at_link(buffers, descriptor);
    PUBLISH(*slot, hash | file.number);
    return file;
}

static struct known_file at_descriptor(struct buffers *buffers, int descriptor,
                                       const char *opened_as) {
    /* Unlike fstat, this need not ask a file server for the size. */
    if (syscall(SYS_statx, descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                STATX_TYPE | STATX_INO, &buffers->status) != 0 ||
        S_ISDIR(buffers->status.stx_mode))
        return (struct known_file){.number = FILE_UNKNOWN};
    if (!S_ISREG(buffers->status.stx_mode))
        return (struct known_file){.number = FILE_LEFT_OUT};

    return opened_as ? at_link_or_recent(buffers, descriptor, opened_as)
                     : at_link(buffers, descriptor);
}

static struct known_file at_path(struct buffers *buffers, int folder, const char *path) {
    char *absolute = buffers->path;
    *absolute = '\0';
    if (*path != '/' && folder == AT_FDCWD)
        syscall(SYS_getcwd, absolute, PATH_MAX);
    else if (*path != '/')
        read_path(folder, absolute);

    size_t length = strlen(absolute);
    if ((*path != '/' && *absolute != '/') || length + strlen(path) + 2 > PATH_MAX)
        return (struct known_file){.number = FILE_OTHERS};

    absolute[length] = '/';
    memcpy(absolute + length + 1, path, strlen(path) + 1);
    pattern_tidy_path(absolute);
    return find_file(buffers);
}

typedef struct known_file finder(struct buffers *buffers, int descriptor, const char *path);

static struct known_file with_buffers(finder *find, int descriptor, const char *path) {
    int saved_errno = errno;
    struct known_file file = {.number = FILE_UNKNOWN};
    struct buffers *buffers = spare_memory_take();
    if (buffers) {
        file = find(buffers, descriptor, path);
        spare_memory_give_back(buffers);
    }

    errno = saved_errno;
    return file;
}

struct known_file known_file_at_descriptor(int descriptor, const char *opened_as) {
    return with_buffers(at_descriptor, descriptor, opened_as);
}

struct known_file known_file_at_path(int folder, const char *path) {
    return with_buffers(at_path, folder, path);
}
