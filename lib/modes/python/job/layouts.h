/* Where each version of CPython keeps what a walk of its frames needs. The numbers are offsets in
 * bytes, measured on builds for x86-64 with a GIL. A version keeps them through its releases. */
#pragma once

#include "modes/python/job/lines.h"

/* The most that any version needs of a thread's state, of a frame and of a code object. */
enum { STATE_BYTES = 184, FRAME_BYTES = 112, CODE_BYTES = 200 };

/* The same in every version. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    BYTES_CONTENT = 32,
    STRING_FLAGS = 32,
    STATE_NEXT = 8,
};

/* In a string's flags. */
enum { STRING_HOLDS_ITS_CHARACTERS = 0x20, STRING_IS_ASCII = 0x40 };

/* The bytes of each character. */
static inline size_t string_width(uint8_t flags) { return flags >> 2 & 7; }

/* How Python's frames are divided among the native calls of the interpreter's loop. */
enum python_calls {
    CALL_PER_FRAME,
    /* Each call has a record on the native stack, and its outermost frame has a flag. */
    CALL_ENDS_AT_FLAG,
    /* Each call puts a frame with no code on the native stack, as the caller of its own frames. */
    CALL_ENDS_AT_MARKER,
};

struct python_layout {
    unsigned minor_version;
    enum python_calls calls;
    enum line_format line_format;
    uint16_t first_state; /* In the interpreter. */

    struct {
        uint16_t thread; /* The kernel's id, or with `has_pthread` the pthread_t. */
        uint16_t frame;  /* The innermost one, or with `has_record` the innermost call's record. */
        bool has_pthread, has_record;
    } state;

    struct {
        uint16_t frame, outer;
    } record;

    struct {
        uint16_t bytes; /* As far as it is read. */
        uint16_t caller, code, globals;
        uint16_t instruction;    /* Its address, or with `index_bytes` its index. */
        uint16_t index_bytes;    /* What that index counts in. */
        uint16_t ends_call;      /* The byte that tells the flagged frame or the marker. */
        uint8_t least_end_value; /* It is that frame if the byte is at least this. */
    } frame;

    struct {
        uint16_t bytes; /* As far as it is read. */
        uint16_t name, file, first_line, line_table;
        uint16_t instructions;
        uint16_t body_start; /* The index of the first instruction after the frame is set up. */
    } code;

    struct {
        uint16_t ascii, other;
    } characters;
};

#define PYTHON_VERSIONS "3.9 to 3.14"

/* NULL for a version that is not known. */
const struct python_layout *python_layout_of(unsigned major_version, unsigned minor_version);
