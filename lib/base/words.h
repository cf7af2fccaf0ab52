/* Words as config strings spell them: quotes, backslashes and the separators , = ( ). */
#pragma once

#include "base/text.h"

const char *words_skip_space(const char *at);
/* Appends the word at `at` to `word` and returns its end, or NULL if a quote is never closed. */
const char *words_read(const char *at, struct text *word);
/* Given the text after a '(', returns its matching ')', or NULL. */
const char *words_find_close(const char *at);
/* Appends the word in quotes, so that words_read gives it back. */
void words_add_quoted(struct text *text, const char *word);
/* Appends the word as a shell must be given it, which is in quotes only if it needs them. */
void words_add_for_shell(struct text *text, const char *word);
