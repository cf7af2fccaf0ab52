/* Numbers with units, as options and network models spell them: 1.5us, 8KiB, 25GB/s, 200Gb/s. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum quantity_kind {
    QUANTITY_FACTOR,
    QUANTITY_COUNT,
    QUANTITY_SECONDS,
    QUANTITY_BYTES,
    QUANTITY_RATE, /* Bytes a second. */
};

/* What a value may be. */
struct quantity_rule {
    enum quantity_kind kind;
    double least, most;
};

/* `text` may be NULL, for a name that came without a value. The error begins with `name`. */
bool quantity_read(const char *name, const char *text, struct quantity_rule rule, double *value,
                   struct error *error) MUST_CHECK;
/* Adds the value as quantity_read takes it: counts and sizes exactly, others to four digits. */
void quantity_add(struct text *text, enum quantity_kind kind, double value);
