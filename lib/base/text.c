#include "base/text.h"

#include "base/digits.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

const char *text_string(const struct text *text) { return text->bytes ? text->bytes : ""; }

void text_truncate(struct text *text, size_t length) {
    if (length < text->length) {
        text->length = length;
        text->bytes[length] = '\0';
    }
}

void text_free(struct text *text) {
    free(text->bytes);
    *text = (struct text){0};
}

bool text_make_room(struct text *text, size_t extra) {
    size_t needed = text->length + extra + 1;
    if (text->failed)
        return false;
    if (text->bytes && needed <= text->capacity)
        return true;

    size_t capacity = needed + needed / 2 + 64;
    char *bytes = realloc(text->bytes, capacity);
    if (!bytes) {
        text->failed = true;
        return false;
    }

    text->bytes = bytes;
    text->bytes[text->length] = '\0';
    text->capacity = capacity;
    return true;
}

void text_add_bytes(struct text *text, const void *bytes, size_t length) {
    if (!text_make_room(text, length))
        return;
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char character) { text_add_bytes(text, &character, 1); }

void text_add_u64(struct text *text, uint64_t value) {
    char digits[DIGITS_LIMIT], *end = digits + sizeof digits, *start = digits_write(end, value);
    text_add_bytes(text, start, (size_t)(end - start));
}

void text_vprintf(struct text *text, const char *format, va_list arguments) {
    char *formatted;
    int length = vasprintf(&formatted, format, arguments);
    if (length < 0) {
        text->failed = true;
        return;
    }

    text_add_bytes(text, formatted, (size_t)length);
    free(formatted);
}

void text_printf(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

static locale_t utf8_locale;

static void load_locale(void) { utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0); }

locale_t text_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
    return utf8_locale;
}

/* Bytes in the character at `string`, or 0 if it is invalid or a control. Needs text_locale(). */
static size_t decode(const char *string, wchar_t *character) {
    mbstate_t state = {0};
    size_t length = mbrtowc(character, string, strnlen(string, 4), &state);
    if (length > 4 || *character > 0x10ffff || *character < 0x20)
        return 0;
    return *character >= 0x7f && *character < 0xa0 ? 0 : length;
}

size_t text_plain_length(const char *string) {
    size_t length = 0;
    while (string[length] >= 0x20 && string[length] < 0x7f)
        length++;
    return length;
}

/* These make a terminal show the rest of the line from right to left, figures included. */
static bool sets_direction(wchar_t character) {
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void add_checked(struct text *text, const char *string, bool keep_layout) {
    for (;;) {
        size_t length = text_plain_length(string);
        text_add_bytes(text, string, length);
        string += length;

        if (!*string)
            return;

        wchar_t character;
        locale_t previous = uselocale(text_locale());
        length = decode(string, &character);
        uselocale(previous);

        if (length && !keep_layout && sets_direction(character))
            length = 0;

        if (length)
            text_add_bytes(text, string, length);
        else if (*string != '\t' && *string != '\n')
            text_printf(text, "\\x%02x", (unsigned char)*string);
        else if (keep_layout)
            text_add_char(text, *string);
        else
            text_add(text, *string == '\t' ? "\\t" : "\\n");

        string += length ? length : 1;
    }
}

void text_add_clean(struct text *text, const char *string) { add_checked(text, string, true); }

void text_add_printable(struct text *text, const char *string) { add_checked(text, string, false); }

size_t text_width(const char *string) {
    locale_t previous = uselocale(text_locale());
    size_t width = 0;
    while (*string) {
        wchar_t character;
        size_t length = decode(string, &character);
        int columns = length ? wcwidth(character) : 1;
        width += columns < 0 ? 1 : (size_t)columns;
        string += length ? length : 1;
    }

    uselocale(previous);
    return width;
}
