/* Each list has a row for each function of one shape: its name, its parameters and its arguments.
 * A wrapper is named ranktap_NAME, so that it is not taken for the user's code where the library is
 * linked statically. */
#include "modes/files/job/wrappers.h"

#include "job/process/interposing.h"
#include "job/process/stream_wrappers.h"
#include "modes/files/job/calls.h"
#include "modes/files/job/stdio_calls.h"
#include "os/divert.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* clang-format off */

/* X(name, parameters, arguments, operation, the data that is written) */
#define TRANSFERS(X) \
    X(read, (int file, void *data, size_t size), (file, data, size), READ, NULL) \
    X(__read_chk, (int file, void *data, size_t size, size_t room), (file, data, size, room), READ, NULL) \
    X(pread, (int file, void *data, size_t size, off_t at), (file, data, size, at), READ, NULL) \
    X(pread64, (int file, void *data, size_t size, off64_t at), (file, data, size, at), READ, NULL) \
    X(__pread_chk, (int file, void *data, size_t size, off_t at, size_t room), (file, data, size, at, room), READ, NULL) \
    X(__pread64_chk, (int file, void *data, size_t size, off64_t at, size_t room), (file, data, size, at, room), READ, NULL) \
    X(readv, (int file, const struct iovec *parts, int count), (file, parts, count), READ, NULL) \
    X(preadv, (int file, const struct iovec *parts, int count, off_t at), (file, parts, count, at), READ, NULL) \
    X(preadv64, (int file, const struct iovec *parts, int count, off64_t at), (file, parts, count, at), READ, NULL) \
    X(preadv2, (int file, const struct iovec *parts, int count, off_t at, int flags), (file, parts, count, at, flags), READ, NULL) \
    X(preadv64v2, (int file, const struct iovec *parts, int count, off64_t at, int flags), (file, parts, count, at, flags), READ, NULL) \
    X(write, (int file, const void *data, size_t size), (file, data, size), WRITE, data) \
    X(pwrite, (int file, const void *data, size_t size, off_t at), (file, data, size, at), WRITE, data) \
    X(pwrite64, (int file, const void *data, size_t size, off64_t at), (file, data, size, at), WRITE, data) \
    X(writev, (int file, const struct iovec *parts, int count), (file, parts, count), WRITE, NULL) \
    X(pwritev, (int file, const struct iovec *parts, int count, off_t at), (file, parts, count, at), WRITE, NULL) \
    X(pwritev64, (int file, const struct iovec *parts, int count, off64_t at), (file, parts, count, at), WRITE, NULL) \
    X(pwritev2, (int file, const struct iovec *parts, int count, off_t at, int flags), (file, parts, count, at, flags), WRITE, NULL) \
    X(pwritev64v2, (int file, const struct iovec *parts, int count, off64_t at, int flags), (file, parts, count, at, flags), WRITE, NULL)

#define COPIES(X) \
    X(sendfile, (int to, int from, off_t *at, size_t size), (to, from, at, size)) \
    X(sendfile64, (int to, int from, off64_t *at, size_t size), (to, from, at, size)) \
    X(copy_file_range, (int from, off64_t *from_at, int to, off64_t *to_at, size_t size, unsigned flags), (from, from_at, to, to_at, size, flags))

/* X(name, parameters, arguments, operation). Before glibc 2.33, programs call the __xstat forms. */
#define ON_DESCRIPTORS(X) \
    X(fsync, (int file), (file), SYNC) \
    X(fdatasync, (int file), (file), SYNC) \
    X(syncfs, (int file), (file), SYNC) \
    X(sync_file_range, (int file, off64_t at, off64_t size, unsigned flags), (file, at, size, flags), SYNC) \
    X(fstat, (int file, void *status), (file, status), STAT) \
    X(fstat64, (int file, void *status), (file, status), STAT) \
    X(__fxstat, (int version, int file, void *status), (version, file, status), STAT) \
    X(__fxstat64, (int version, int file, void *status), (version, file, status), STAT) \
    X(ftruncate, (int file, off_t size), (file, size), CHANGE) \
    X(ftruncate64, (int file, off64_t size), (file, size), CHANGE) \
    X(fallocate, (int file, int mode, off_t at, off_t size), (file, mode, at, size), CHANGE) \
    X(fallocate64, (int file, int mode, off64_t at, off64_t size), (file, mode, at, size), CHANGE) \
    X(posix_fallocate, (int file, off_t at, off_t size), (file, at, size), CHANGE) \
    X(posix_fallocate64, (int file, off64_t at, off64_t size), (file, at, size), CHANGE)

/* X(name, parameters, arguments, operation, the path's folder, whether it is a regular file) */
#define ON_PATHS(X) \
    X(stat, (const char *path, struct stat *status), (path, status), STAT, AT_FDCWD, S_ISREG(status->st_mode)) \
    X(stat64, (const char *path, struct stat64 *status), (path, status), STAT, AT_FDCWD, S_ISREG(status->st_mode)) \
    X(lstat, (const char *path, struct stat *status), (path, status), STAT, AT_FDCWD, S_ISREG(status->st_mode)) \
    X(lstat64, (const char *path, struct stat64 *status), (path, status), STAT, AT_FDCWD, S_ISREG(status->st_mode)) \
    X(fstatat, (int folder, const char *path, struct stat *status, int flags), (folder, path, status, flags), STAT, folder, S_ISREG(status->st_mode)) \
    X(fstatat64, (int folder, const char *path, struct stat64 *status, int flags), (folder, path, status, flags), STAT, folder, S_ISREG(status->st_mode)) \
    X(statx, (int folder, const char *path, int flags, unsigned wanted, struct statx *status), (folder, path, flags, wanted, status), STAT, folder, S_ISREG(status->stx_mode)) \
    X(__xstat, (int version, const char *path, struct stat *status), (version, path, status), STAT, AT_FDCWD, S_ISREG(status->st_mode)) \
    X(__xstat64, (int version, const char *path, struct stat64 *status), (version, path, status), STAT, AT_FDCWD, S_ISREG(status->st_mode)) \
    X(__lxstat, (int version, const char *path, struct stat *status), (version, path, status), STAT, AT_FDCWD, S_ISREG(status->st_mode)) \
    X(__lxstat64, (int version, const char *path, struct stat64 *status), (version, path, status), STAT, AT_FDCWD, S_ISREG(status->st_mode)) \
    X(truncate, (const char *path, off_t size), (path, size), CHANGE, AT_FDCWD, true) \
    X(truncate64, (const char *path, off64_t size), (path, size), CHANGE, AT_FDCWD, true) \
    X(unlink, (const char *path), (path), CHANGE, AT_FDCWD, true) \
    X(unlinkat, (int folder, const char *path, int flags), (folder, path, flags), CHANGE, folder, !(flags & AT_REMOVEDIR)) \
    X(remove, (const char *path), (path), CHANGE, AT_FDCWD, true) \
    X(rename, (const char *path, const char *to), (path, to), CHANGE, AT_FDCWD, true)

/* X(name, parameters, arguments, the path's folder). Their last parameter is there only if the
 * call may create a file. */
#define VARIADIC_OPENS(X) \
    X(open, (const char *path, int flags, ...), (path, flags, mode), AT_FDCWD) \
    X(open64, (const char *path, int flags, ...), (path, flags, mode), AT_FDCWD) \
    X(openat, (int folder, const char *path, int flags, ...), (folder, path, flags, mode), folder) \
    X(openat64, (int folder, const char *path, int flags, ...), (folder, path, flags, mode), folder)

#define OPENS(X) \
    X(__open_2, (const char *path, int flags), (path, flags), AT_FDCWD) \
    X(__open64_2, (const char *path, int flags), (path, flags), AT_FDCWD) \
    X(__openat_2, (int folder, const char *path, int flags), (folder, path, flags), folder) \
    X(__openat64_2, (int folder, const char *path, int flags), (folder, path, flags), folder) \
    X(creat, (const char *path, mode_t mode), (path, mode), AT_FDCWD) \
    X(creat64, (const char *path, mode_t mode), (path, mode), AT_FDCWD) \
    X(mkstemp, (char *path), (path), AT_FDCWD) \
    X(mkstemp64, (char *path), (path), AT_FDCWD) \
    X(mkostemp, (char *path, int flags), (path, flags), AT_FDCWD) \
    X(mkostemp64, (char *path, int flags), (path, flags), AT_FDCWD) \
    X(mkstemps, (char *path, int suffix), (path, suffix), AT_FDCWD) \
    X(mkstemps64, (char *path, int suffix), (path, suffix), AT_FDCWD) \
    X(mkostemps, (char *path, int suffix, int flags), (path, suffix, flags), AT_FDCWD) \
    X(mkostemps64, (char *path, int suffix, int flags), (path, suffix, flags), AT_FDCWD)

/* X(name, parameters, arguments, the path or NULL) */
#define STREAM_OPENS(X) \
    X(fopen, (const char *path, const char *mode), (path, mode), path) \
    X(fopen64, (const char *path, const char *mode), (path, mode), path) \
    X(freopen, (const char *path, const char *mode, FILE *old), (path, mode, old), path) \
    X(freopen64, (const char *path, const char *mode, FILE *old), (path, mode, old), path) \
    X(tmpfile, (void), (), NULL) \
    X(tmpfile64, (void), (), NULL)

/* They only give a descriptor another file. */
#define DUPLICATIONS(X) \
    X(dup, (int from), (from)) \
    X(dup2, (int from, int to), (from, to)) \
    X(dup3, (int from, int to, int flags), (from, to, flags))

/* clang-format on */

#define FLOOR ((uintptr_t)__builtin_dwarf_cfa())

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists. */
#define BEGIN_WRAPPER(type, name, parameters) \
    static type(*next_##name) parameters;     \
    FORWARDING static type ranktap_##name parameters

#define DEFINE_TRANSFER(name, parameters, arguments, operation, written)        \
    BEGIN_WRAPPER(ssize_t, name, parameters) {                                  \
        struct file_call call;                                                  \
        call_begin_on(&call, file, BY_POSIX, FLOOR);                            \
        ssize_t result = next_##name arguments;                                 \
        call_end_transfer(&call, file, OPERATION_##operation, result, written); \
        return result;                                                          \
    }

#define DEFINE_COPY(name, parameters, arguments)        \
    BEGIN_WRAPPER(ssize_t, name, parameters) {          \
        struct file_call reading, writing;              \
        call_begin_on(&reading, from, BY_POSIX, FLOOR); \
        call_begin_on(&writing, to, BY_POSIX, FLOOR);   \
        ssize_t result = next_##name arguments;         \
        call_end_copy(&reading, &writing, result);      \
        return result;                                  \
    }

#define DEFINE_ON_DESCRIPTOR(name, parameters, arguments, operation) \
    BEGIN_WRAPPER(int, name, parameters) {                           \
        struct file_call call;                                       \
        call_begin_on(&call, file, BY_POSIX, FLOOR);                 \
        int result = next_##name arguments;                          \
        call_end_on(&call, OPERATION_##operation);                   \
        return result;                                               \
    }

#define DEFINE_ON_PATH(name, parameters, arguments, operation, folder, is_regular) \
    BEGIN_WRAPPER(int, name, parameters) {                                         \
        struct file_call call;                                                     \
        call_begin_unnamed(&call, BY_POSIX, FLOOR);                                \
        int result = next_##name arguments;                                        \
        if (result == 0 && (is_regular))                                           \
            call_end_at_path(&call, OPERATION_##operation, folder, path);          \
        return result;                                                             \
    }

#define DEFINE_VARIADIC_OPEN(name, parameters, arguments, folder)           \
    BEGIN_WRAPPER(int, name, parameters) {                                  \
        va_list rest;                                                       \
        va_start(rest, flags);                                              \
        bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE; \
        mode_t mode = creates ? va_arg(rest, mode_t) : 0;                   \
        va_end(rest);                                                       \
                                                                            \
        struct file_call call;                                              \
        call_begin_unnamed(&call, BY_POSIX, FLOOR);                         \
        int result = next_##name arguments;                                 \
        call_end_open(&call, result, folder, path);                         \
        return result;                                                      \
    }

#define DEFINE_OPEN(name, parameters, arguments, folder) \
    BEGIN_WRAPPER(int, name, parameters) {               \
        struct file_call call;                           \
        call_begin_unnamed(&call, BY_POSIX, FLOOR);      \
        int result = next_##name arguments;              \
        call_end_open(&call, result, folder, path);      \
        return result;                                   \
    }

#define DEFINE_STREAM_OPEN(name, parameters, arguments, name_given)                         \
    BEGIN_WRAPPER(FILE *, name, parameters) {                                               \
        struct file_call call;                                                              \
        call_begin_unnamed(&call, BY_STDIO, FLOOR);                                         \
        FILE *stream = next_##name arguments;                                               \
        call_end_open(&call, stream ? stdio_descriptor(stream) : -1, AT_FDCWD, name_given); \
        return stream;                                                                      \
    }

#define DEFINE_DUPLICATION(name, parameters, arguments) \
    BEGIN_WRAPPER(int, name, parameters) {              \
        int result = next_##name arguments;             \
        calls_forget(result);                           \
        return result;                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TRANSFERS(DEFINE_TRANSFER)
COPIES(DEFINE_COPY)
ON_DESCRIPTORS(DEFINE_ON_DESCRIPTOR)
ON_PATHS(DEFINE_ON_PATH)
VARIADIC_OPENS(DEFINE_VARIADIC_OPEN)
OPENS(DEFINE_OPEN)
STREAM_OPENS(DEFINE_STREAM_OPEN)
DUPLICATIONS(DEFINE_DUPLICATION)

BEGIN_WRAPPER(int, close, (int file)) {
    struct file_call call;
    call_begin_close(&call, file, BY_POSIX, FLOOR);
    int result = next_close(file);
    call_end_on(&call, OPERATION_CLOSE);
    return result;
}

BEGIN_WRAPPER(int, close_range, (unsigned first, unsigned last, int flags)) {
    calls_forget_range(first, last);
    return next_close_range(first, last, flags);
}

BEGIN_WRAPPER(void, closefrom, (int first)) {
    calls_forget_range(first > 0 ? (unsigned)first : 0, UINT32_MAX);
    next_closefrom(first);
}

BEGIN_WRAPPER(int, chdir, (const char *path)) {
    int result = next_chdir(path);
    known_files_notice_new_folder();
    return result;
}

BEGIN_WRAPPER(int, fchdir, (int folder)) {
    int result = next_fchdir(folder);
    known_files_notice_new_folder();
    return result;
}

/* Such a stream has a close of its own. */
BEGIN_WRAPPER(int, pclose, (FILE * stream)) {
    int file = stream ? stdio_descriptor(stream) : -1;
    int result = next_pclose(stream);
    calls_forget(file);
    return result;
}

static struct stdio_calls next_stdio;

static enum interface interface_of(const FILE *stream) {
    return stdio_is_unbuffered(stream) ? BY_UNBUFFERED_STDIO : BY_STDIO;
}

FORWARDING static ssize_t ranktap_stream_read(FILE *stream, void *data, ssize_t size) {
    struct file_call call;
    call_begin_on(&call, stdio_descriptor(stream), interface_of(stream), FLOOR);
    ssize_t result = next_stdio.read(stream, data, size);
    call_end_transfer(&call, stdio_descriptor(stream), OPERATION_READ, result, NULL);
    return result;
}

FORWARDING static ssize_t ranktap_stream_write(FILE *stream, const void *data, ssize_t size) {
    struct file_call call;
    call_begin_on(&call, stdio_descriptor(stream), interface_of(stream), FLOOR);
    ssize_t result = next_stdio.write(stream, data, size);
    call_end_transfer(&call, stdio_descriptor(stream), OPERATION_WRITE, result, data);
    return result;
}

FORWARDING static int ranktap_stream_close(FILE *stream) {
    struct file_call call;
    call_begin_close(&call, stdio_descriptor(stream), BY_STDIO, FLOOR);
    int result = next_stdio.close(stream);
    call_end_on(&call, OPERATION_CLOSE);
    return result;
}

#define DIVERSION(name, ...) {#name, (void (*)(void))ranktap_##name, (void **)&next_##name},

/* clang-format off */
static const struct diversion diversions[] = {
    TRANSFERS(DIVERSION) COPIES(DIVERSION) ON_DESCRIPTORS(DIVERSION) ON_PATHS(DIVERSION)
    VARIADIC_OPENS(DIVERSION) OPENS(DIVERSION) STREAM_OPENS(DIVERSION) DUPLICATIONS(DIVERSION)
    DIVERSION(close,) DIVERSION(close_range,) DIVERSION(closefrom,) DIVERSION(pclose,)
    DIVERSION(chdir,) DIVERSION(fchdir,)};
/* clang-format on */

_Static_assert(COUNT_OF(diversions) <= DIVERSION_LIMIT, "all can be diverted");

bool wrappers_install(void) {
    static const struct stdio_calls stdio_wrappers = {
        .read = ranktap_stream_read, .write = ranktap_stream_write, .close = ranktap_stream_close};
    if (!divert_libc(diversions, COUNT_OF(diversions)))
        return false;

    stdio_divert(&stdio_wrappers, &next_stdio);
    stream_wrappers_listen(calls_forget);
    return true;
}
