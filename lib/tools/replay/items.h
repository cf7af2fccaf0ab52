/* Walks an option's value, which is a list in the grammar of config strings. */
#pragma once

#include "base/text.h"
#include "spec/syntax.h"

/* The item's strings last only for the call. */
typedef bool item_reader(void *context, const struct syntax_item *item, struct error *error);

/* Stops at the first error. Empty items are passed over. */
bool items_read(const char *text, item_reader *read, void *context, struct error *error) MUST_CHECK;

/* The index of `word` in any letter case, or -1 and an error that lists the names.
 * A name may be NULL, to leave it out. */
int items_choose(const char *what, const char *word, const char *const *names, size_t count,
                 struct error *error);

/* Reads a file that a user may have edited: without its byte-order mark, with spaces in place of
 * `#` comments. The error names the file. */
bool items_read_file(const char *path, struct text *content, struct error *error) MUST_CHECK;
/* Puts "CONTEXT: " before the error's text, and yields false. */
bool items_add_context(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
