#include "base/file.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

THREAD_LOCAL struct file_traffic file_own_traffic;

static bool fail_with_errno(struct error *error) { return error_set(error, "%s", strerror(errno)); }

static bool read_all(int descriptor, size_t limit_bytes, struct text *content,
                     struct error *error) {
    enum { CHUNK_BYTES = 4096 };
    struct stat status;
    uint64_t stated = fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    bool too_long = stated > limit_bytes;

    for (size_t total = 0; !too_long;) {
        /* Pipes and /proc state no size, and a file may grow. */
        size_t wanted = total < stated ? (size_t)stated - total : CHUNK_BYTES;
        if (!text_make_room(content, wanted))
            return error_set(error, "out of memory");

        ssize_t length =
            TEMP_FAILURE_RETRY(read(descriptor, content->bytes + content->length, wanted));
        if (length < 0)
            return fail_with_errno(error);

        file_own_traffic.read_bytes += (uint64_t)length;
        content->length += (size_t)length;
        content->bytes[content->length] = '\0';

        if (length == 0)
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
    bool done = read_all(descriptor, limit_bytes, content, error);
    close(descriptor);
    return done;
}

bool file_size_allowed(uint64_t bytes) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

static bool write_all(int descriptor, const void *bytes, size_t length) {
    for (const char *rest = bytes; length > 0;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, rest, length));
        if (written < 0)
            return false;
        file_own_traffic.written_bytes += (uint64_t)written;
        rest += written;
        length -= (size_t)written;
    }

    return true;
}

/* A reader that has gone must not kill the program. */
static bool write_without_sigpipe(int descriptor, const void *bytes, size_t length) {
    sigset_t pipe_only, blocked, pending;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &blocked);
    sigpending(&pending);

    bool written = write_all(descriptor, bytes, length);
    int cause = errno;
    if (!written && cause == EPIPE && !sigismember(&pending, SIGPIPE))
        sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
    if (!sigismember(&blocked, SIGPIPE))
        pthread_sigmask(SIG_UNBLOCK, &pipe_only, NULL);

    errno = cause;
    return written;
}

bool file_write_all(int descriptor, const void *bytes, size_t length) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return write_without_sigpipe(descriptor, bytes, length);
    return file_size_allowed((uint64_t)status.st_size + length) &&
           write_all(descriptor, bytes, length);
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

bool file_append(const char *path, const struct text *content, struct error *error) {
    struct stat before;
    bool existed = stat(path, &before) == 0;
    if (write_and_close(open_with_parents(path, O_APPEND), file_write_text, content, error))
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

static bool leads_nowhere(const char *link) {
    struct stat status;
    return lstat(link, &status) == 0 && stat(link, &status) != 0;
}

/* Writes beside the file that `path` leads to, so that a link stays a link. */
static bool write_temporary(const char *path, file_writer *writer, const void *source,
                            file_placer *placer, void *context, struct error *error) {
    char resolved[PATH_MAX], temporary[PATH_MAX + 64];
    if (placer && leads_nowhere(path))
        close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    if (realpath(path, resolved))
        path = resolved;

    int folder_length = (int)(basename(path) - path);
    snprintf(temporary, sizeof temporary, "%.*s.ranktap-%d-%" PRIx64 ".tmp", folder_length, path,
             (int)getpid(), clock_monotonic_ns());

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

void path_add_absolute(struct text *result, const char *path) {
    char folder[PATH_MAX], resolved[PATH_MAX];
    size_t length = strlen(path);
    do {
        while (length > 0 && path[--length] != '/') {
        }

        bool relative = length == 0 && path[0] != '/';
        snprintf(folder, sizeof folder, "%.*s/", relative ? 1 : (int)length, relative ? "." : path);
        if (realpath(folder, resolved)) {
            text_printf(result, "%s/%s", strcmp(resolved, "/") == 0 ? "" : resolved,
                        path + length + !relative);
            return;
        }
    } while (length > 0);

    text_add(result, path);
}

void path_add_trimmed(struct text *result, const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    text_add_bytes(result, path, length);
}

bool path_has_suffix(const char *path, const char *suffix) {
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(path + length - suffix_length, suffix) == 0;
}
