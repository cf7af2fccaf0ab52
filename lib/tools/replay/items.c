#include "tools/replay/items.h"

#include "base/byte_order_mark.h"
#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FILE_LIMIT_BYTES = 64 << 20 };

bool items_read(const char *text, item_reader *read, void *context, struct error *error) {
    struct arena strings = {0};
    struct syntax_list list;
    bool done = syntax_split(&list, text, 0, NULL, &strings, error);
    for (uint32_t i = 0; done && i < list.items.count; i++)
        done = read(context, &list.items.items[i], error);

    free(list.items.items);
    arena_free(&strings);
    return done;
}

int items_choose(const char *what, const char *word, const char *const *names, size_t count,
                 struct error *error) {
    for (size_t i = 0; i < count; i++)
        if (names[i] && strcasecmp(word, names[i]) == 0)
            return (int)i;

    struct text list = {0};
    for (size_t i = 0; i < count; i++)
        if (names[i])
            text_printf(&list, "%s%s", list.length ? ", " : "", names[i]);

    error_format(error, "'%s' is not %s (%s)", word, what, text_string(&list));
    text_free(&list);
    return -1;
}

bool items_read_file(const char *path, struct text *content, struct error *error) {
    if (!file_read(path, FILE_LIMIT_BYTES, content, error))
        return items_add_context(error, "cannot read %s", path);
    if (strlen(text_string(content)) != content->length)
        return error_set(error, "%s is not UTF-8 text", path);
    if (has_prefix(text_string(content), BYTE_ORDER_MARK))
        memset(content->bytes, ' ', 3);

    bool comment = false;
    for (size_t i = 0; i < content->length; i++) {
        char *at = &content->bytes[i];
        if (*at == '\r' && at[1] != '\n')
            *at = '\n';
        comment = *at == '#' || (comment && *at != '\n');
        if (comment)
            *at = ' ';
    }

    return true;
}

bool items_add_context(struct error *error, const char *format, ...) {
    struct error context, cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context.text, sizeof context.text, format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", context.text, cause.text);
}
