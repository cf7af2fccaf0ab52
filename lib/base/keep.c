#include "base/keep.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct placing {
    enum keep_place place;
    struct text *kept;
};

void keep_add_number(struct text *name, unsigned number) { text_printf(name, ".%u", number); }

bool keep_find(struct text *name, keep_test *is_wanted, const void *context) {
    size_t length = name->length;

    for (unsigned number = 1;; number++) {
        keep_add_number(name, number);
        bool exists = !name->failed && access(text_string(name), F_OK) == 0;
        if (exists && is_wanted(text_string(name), context))
            return true;

        text_truncate(name, length);
        if (!exists)
            return false;
    }
}

/* An empty file reserves the number first, since rename would replace another process's file. */
static bool move_to_numbered(const char *from, const char *path, struct text *kept) {
    int claim = -1;
    errno = EEXIST;
    for (unsigned number = 1; claim < 0 && errno == EEXIST; number++) {
        text_truncate(kept, 0);
        text_add(kept, path);
        keep_add_number(kept, number);
        claim = open(text_string(kept), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    if (claim >= 0 && close(claim) == 0 && rename(from, kept->bytes) == 0)
        return true;

    int cause = errno;
    if (claim >= 0)
        unlink(kept->bytes);
    text_truncate(kept, 0);
    errno = cause;
    return false;
}

static bool holds_data(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

static bool place_file(const char *temporary, const char *path, void *context) {
    const struct placing *placing = context;
    if (placing->place == KEEP_NEW)
        return move_to_numbered(temporary, path, placing->kept);

    /* Unlike rename, link fails if another process has just taken the name. */
    while (placing->place == KEEP_OLD) {
        if (link(temporary, path) == 0) {
            unlink(temporary);
            return true;
        }
        bool was_taken = errno == EEXIST;
        if (holds_data(path)) {
            if (!move_to_numbered(path, path, placing->kept) && errno != ENOENT)
                return false;
        } else if (!was_taken || lstat(path, &(struct stat){0}) == 0) {
            break; /* The file system has no links, or nothing there is worth keeping. */
        }
    }
    return rename(temporary, path) == 0;
}

bool keep_write(const char *path, file_writer *writer, const void *source, enum keep_place place,
                struct text *kept, struct error *error) {
    return file_place_by(path, writer, source, place_file, &(struct placing){place, kept}, error);
}

void keep_add_former_name(struct text *name, const char *path) {
    const char *dot = strrchr(path, '.');
    bool is_numbered = dot && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")];
    text_add_bytes(name, path, is_numbered ? (size_t)(dot - path) : strlen(path));
}
