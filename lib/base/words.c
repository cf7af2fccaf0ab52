#include "base/words.h"

#include <string.h>

#define SPACE " \t\n\v\f\r"

const char *words_skip_space(const char *at) { return at + strspn(at, SPACE); }

const char *words_read(const char *at, struct text *word) {
    bool quoted = false;
    for (; *at && (quoted || !strchr(",=()" SPACE, *at)); at++) {
        if (*at == '"')
            quoted = !quoted;
        else if (*at == '\\' && at[1])
            text_add_char(word, *++at);
        else
            text_add_char(word, *at);
    }

    return quoted ? NULL : at;
}

const char *words_find_close(const char *at) {
    bool quoted = false;
    for (size_t depth = 1; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && *at == '(')
            depth++;
        else if (!quoted && *at == ')' && --depth == 0)
            return at;
    }

    return NULL;
}

void words_add_quoted(struct text *text, const char *word) {
    text_add_char(text, '"');
    for (; *word; word++) {
        if (*word == '"' || *word == '\\')
            text_add_char(text, '\\');
        text_add_char(text, *word);
    }
    text_add_char(text, '"');
}

void words_add_for_shell(struct text *text, const char *word) {
    bool is_plain =
        !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+")];
    text_add(text, is_plain ? "" : "'");
    for (; *word; word++)
        text_printf(text, *word == '\'' ? "'\\%c'" : "%c", *word);
    text_add(text, is_plain ? "" : "'");
}
