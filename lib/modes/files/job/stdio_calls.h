/* The system calls beneath glibc's stdio, which no wrapper of read or write sees.
 *
 * Every stream makes them through a table of functions. Standing there catches all of stdio,
 * whatever its functions are called or however they are inlined, and adds nothing to a call that
 * only uses the buffer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct stdio_calls {
    ssize_t (*read)(FILE *stream, void *bytes, ssize_t length);
    ssize_t (*write)(FILE *stream, const void *bytes, ssize_t length);
    int (*close)(FILE *stream);
};

/* Fills `next`, and then has all streams call `wrappers`. For good, and only once. */
void stdio_divert(const struct stdio_calls *wrappers, struct stdio_calls *next);

/* These two take no lock, and leave errno alone. */
static inline int stdio_descriptor(const FILE *stream) { return stream->_fileno; }

static inline bool stdio_is_unbuffered(const FILE *stream) {
    return stream->_IO_buf_end - stream->_IO_buf_base <= 1;
}

/* After that, visits the streams that hold output which is not written yet. It takes no lock, and
 * other threads may close streams meanwhile. */
void stdio_visit_unwritten(void (*visit)(int descriptor, uint64_t bytes));
