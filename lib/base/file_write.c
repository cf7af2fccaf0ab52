#include "base/file_write.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

THREAD_LOCAL struct file_traffic file_own_traffic;
struct file_traffic file_process_traffic;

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
        file_count_own(0, (uint64_t)written);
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
