#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool fail_with_errno(struct error *error) { return error_set(error, "%s", strerror(errno)); }

bool file_read_open(int descriptor, size_t limit_bytes, struct text *content, struct error *error) {
    enum { CHUNK_BYTES = 4096 };
    struct stat status = {0};
    uint64_t stated = fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    bool too_long = stated > limit_bytes;

    for (size_t total = 0; !too_long;) {
        /* Pipes and /proc state no size, and a file may grow. Asking for a byte more than is stated
         * shows the end without another call. */
        size_t wanted = total < stated ? (size_t)stated - total + 1 : CHUNK_BYTES;
        if (!text_make_room(content, wanted))
            return error_set(error, "out of memory");

        ssize_t length =
            TEMP_FAILURE_RETRY(read(descriptor, content->bytes + content->length, wanted));
        if (length < 0)
            return fail_with_errno(error);

        file_count_own((uint64_t)length, 0);
        content->length += (size_t)length;
        content->bytes[content->length] = '\0';

        if (length == 0 || (S_ISREG(status.st_mode) && total + (size_t)length == stated))
            return true;

        total += (size_t)length;
        too_long = total > limit_bytes;
    }

    return error_set(error, "larger than the limit of %zu bytes", limit_bytes);
}

bool file_read(const char *path, size_t limit_bytes, struct text *content, struct error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_with_errno(error);
    bool done = file_read_open(descriptor, limit_bytes, content, error);
    close(descriptor);
    return done;
}

bool file_read_plain(const char *path, size_t limit_bytes, struct text *content,
                     struct error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "not a plain file");
    return file_read(path, limit_bytes, content, error);
}

int file_make_parents(const char *path) {
    char folder[PATH_MAX];
    int cause = ENOENT;
    if (!memccpy(folder, path, '\0', sizeof folder))
        return cause;

    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST && errno != ENOENT)
            cause = errno;
        *slash = '/';
    }

    return cause;
}

static int open_with_parents(const char *path, int flags) {
    int cause = file_make_parents(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (descriptor < 0 && errno == ENOENT)
        errno = cause;
    return descriptor;
}

bool file_write_text(int descriptor, const void *text) {
    const struct text *content = text;
    if (content->failed)
        errno = ENOMEM;
    return !content->failed && file_write_all(descriptor, text_string(content), content->length);
}

/* Closes the descriptor. Quotas and network file systems report errors as late as that. */
static bool write_and_close(int descriptor, file_writer *writer, const void *source,
                            struct error *error) {
    if (descriptor < 0)
        return fail_with_errno(error);
    bool done = writer(descriptor, source) || fail_with_errno(error);
    if (close(descriptor) != 0 && done)
        return fail_with_errno(error);
    return done;
}

bool file_append_by(const char *path, file_writer *writer, const void *source,
                    struct error *error) {
    struct stat before;
    bool existed = stat(path, &before) == 0;
    if (write_and_close(open_with_parents(path, O_APPEND), writer, source, error))
        return true;

    /* Half a report would pass for a whole one. */
    if (!existed)
        unlink(path);
    else if (S_ISREG(before.st_mode))
        (void)!truncate(path, before.st_size);
    return false;
}

static bool is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool is_dangling_link(const char *link) {
    struct stat status;
    return lstat(link, &status) == 0 && stat(link, &status) != 0;
}

/* Writes beside the file that `path` leads to, so that a link stays a link. */
static bool write_temporary(const char *path, file_writer *writer, const void *source,
                            file_placer *placer, void *context, struct error *error) {
    char resolved[PATH_MAX], temporary[PATH_MAX + 64];
    if (placer && is_dangling_link(path))
        close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    if (realpath(path, resolved))
        path = resolved;

    /* Processes on other hosts may have the same id, so the name has the time too. */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int folder_length = (int)(basename(path) - path);
    snprintf(temporary, sizeof temporary, "%.*s.ranktap-%d-%llx%08lx.tmp", folder_length, path,
             (int)getpid(), (long long)now.tv_sec, now.tv_nsec);

    int descriptor = open_with_parents(temporary, O_EXCL);
    bool done = write_and_close(descriptor, writer, source, error) &&
                (!placer || placer(temporary, path, context) || fail_with_errno(error));
    if (descriptor >= 0 && !(done && placer))
        unlink(temporary);

    return done;
}

bool file_place_by(const char *path, file_writer *writer, const void *source, file_placer *placer,
                   void *context, struct error *error) {
    if (is_special(path))
        return write_and_close(open_with_parents(path, O_APPEND), writer, source, error);
    return write_temporary(path, writer, source, placer, context, error);
}

static bool replace(const char *temporary, const char *path, void *unused) {
    (void)unused;
    return rename(temporary, path) == 0;
}

bool file_replace_by(const char *path, file_writer *writer, const void *source,
                     struct error *error) {
    return file_place_by(path, writer, source, replace, NULL, error);
}

bool file_replace(const char *path, const struct text *content, struct error *error) {
    return file_replace_by(path, file_write_text, content, error);
}

bool file_check_writable(const char *path, struct error *error) {
    struct stat status;
    if (path_has_suffix(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return error_set(error, "%s", strerror(EISDIR));
    if (strlen(basename(path)) > NAME_MAX)
        return error_set(error, "%s", strerror(ENAMETOOLONG));
    if (is_special(path))
        return access(path, W_OK) == 0 || fail_with_errno(error);

    char probe[] = "\n";
    return write_temporary(path, file_write_text, &(struct text){.bytes = probe, .length = 1}, NULL,
                           NULL, error);
}
