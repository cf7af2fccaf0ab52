/* Strings: tests for a prefix, a growing buffer, and making any bytes safe to print. */
#pragma once

#include "base/compiler.h"

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

static inline bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool has_prefix_any_case(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* What follows the prefix, or all of `text` if it does not begin with it. */
static inline const char *skip_prefix(const char *text, const char *prefix) {
    return has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

/* A growing string. Start from {0}. After a failed allocation `failed` stays set and further
 * additions do nothing, so callers check once, at the end. */
struct text {
    char *bytes;
    size_t length, capacity;
    bool failed;
};

/* Never NULL; valid until the next change. */
const char *text_string(const struct text *text);
void text_truncate(struct text *text, size_t length);
void text_free(struct text *text);

/* Reserves room for `extra` more bytes, so that adding them does not move the string. */
bool text_make_room(struct text *text, size_t extra);
void text_add_bytes(struct text *text, const void *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char character);
void text_add_u64(struct text *text, uint64_t value);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* How many bytes at the start are printable ASCII, and so need no escaping. */
size_t text_plain_length(const char *string);
/* Adds valid UTF-8: stray bytes and control characters other than tab and newline become \xNN. */
void text_add_clean(struct text *text, const char *string);
/* Safe on one line of a terminal: the same, with tab, newline and bidi controls escaped too. */
void text_add_printable(struct text *text, const char *string);
/* Terminal columns that a printable string takes. */
size_t text_width(const char *string);

/* C.UTF-8, for uselocale: numbers get a decimal point whatever the program has set. */
locale_t text_locale(void);
