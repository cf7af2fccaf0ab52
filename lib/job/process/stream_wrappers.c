#undef _FILE_OFFSET_BITS
#include "job/process/stream_wrappers.h"

#include "base/streams.h"
#include "job/process/interposing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For a fully static program, in which our definitions keep libc's out. */

static int bare_dup3(int from, int to, int flags) {
    return (int)syscall(SYS_dup3, from, to, flags);
}

static int bare_dup2(int from, int to) {
    if (from == to)
        return fcntl(from, F_GETFD) < 0 ? -1 : to;
    return bare_dup3(from, to, 0);
}

DEFINE_NEXT(dup2, bare_dup2)
DEFINE_NEXT(dup3, bare_dup3)

static pid_t owner;
static void (*listener)(int descriptor);

void stream_wrappers_listen(void (*replaced)(int descriptor)) { PUBLISH(listener, replaced); }

static int tell_listener(int descriptor) {
    void (*replaced)(int) = ACQUIRE(listener);
    if (replaced)
        replaced(descriptor);
    return descriptor;
}

/* A child of vfork shares our memory, but has descriptors of its own. */
static int note(int descriptor) {
    if (getpid() == owner)
        streams_note(descriptor);
    return tell_listener(descriptor);
}

void stream_wrappers_note_fork(void) { owner = getpid(); }

void stream_wrappers_note_both(void) {
    owner = getpid();
    streams_note(STDOUT_FILENO);
    streams_note(STDERR_FILENO);
}

INTERPOSED int dup2(int from, int to) { return note(next_dup2()(from, to)); }

INTERPOSED int dup3(int from, int to, int flags) { return note(next_dup3()(from, to, flags)); }

static FILE *note_stream(FILE *stream) {
    if (stream && (stream == stdout || stream == stderr))
        note(fileno(stream));
    else if (stream)
        tell_listener(fileno(stream));
    return stream;
}

DEFINE_NEXT(freopen, freopen64)

INTERPOSED FILE *freopen(const char *path, const char *mode, FILE *stream) {
    return note_stream(next_freopen()(path, mode, stream));
}

/* The static library leaves this one to libc, so that there is a freopen to fall back on. */
#ifndef RANKTAP_STATIC
DEFINE_NEXT(freopen64, NULL)

INTERPOSED FILE *freopen64(const char *path, const char *mode, FILE *stream) {
    return note_stream(next_freopen64()(path, mode, stream));
}
#endif
