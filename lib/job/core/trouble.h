/* Warnings about what went wrong while recording. */
#pragma once

#include "base/compiler.h"

enum trouble {
    TROUBLE_MISMATCH,
    TROUBLE_UNCLOSED,
    TROUBLE_OVERFLOW,
    TROUBLE_TOO_MANY_ROWS,
    TROUBLE_NO_ROOM,
    TROUBLE_LONG_NAME,
    TROUBLE_ENDED_ELSEWHERE,
    TROUBLE_KINDS
};

/* Each kind once: a fault inside a loop would otherwise flood the journal. Does nothing in a signal
 * handler. */
void trouble_warn_once(enum trouble trouble, const char *format, ...) PRINTF_LIKE(2, 3);
void trouble_out_of_room(void);
