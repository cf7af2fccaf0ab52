#include "profile/names.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH_LIMIT = 80 };

static const char *key_of(const char *field) {
    if (*field == '[')
        field += 1 + strspn(field + 1, "0123456789");
    return field + (*field == ']');
}

static bool add_field(struct text *name, const char *field, const struct profile *profile,
                      uint32_t rank) {
    const char *key = key_of(field);
    unsigned long width = *field == '[' ? strtoul(field + 1, NULL, 10) : 0;
    size_t start = name->length;
    const struct profile_global *global = profile_find_global(profile, key);
    if (!*field)
        text_add_char(name, '%');
    else if (strcmp(key, "mpi.rank") == 0 && rank != PROFILE_NONE)
        text_add_u64(name, rank);
    else if (global)
        text_add(name, global->value);
    else if (strcmp(key, "mpi.rank") != 0)
        return false;

    for (size_t used = name->length - start; used < width && used < WIDTH_LIMIT; used++)
        text_add_char(name, ' ');
    return true;
}

bool name_expand(struct text *name, const char *pattern, const struct profile *profile,
                 uint32_t rank, bool keep_unknown) {
    struct text field = {0};
    bool all_known = true;
    for (const char *open, *close; (open = strchr(pattern, '%')) && (close = strchr(open + 1, '%'));
         pattern = close + 1) {
        text_add_bytes(name, pattern, (size_t)(open - pattern));
        text_truncate(&field, 0);
        text_add_bytes(&field, open + 1, (size_t)(close - open - 1));

        if (add_field(name, text_string(&field), profile, rank))
            continue;

        all_known = false;
        if (keep_unknown)
            text_add_bytes(name, open, (size_t)(close - open + 1));
        else
            text_add(name, key_of(text_string(&field)));
    }

    text_add(name, pattern);
    text_free(&field);
    return all_known;
}

void name_visit_keys(const char *pattern, void (*visit)(const char *key, void *context),
                     void *context) {
    struct text field = {0};
    for (const char *open, *close; (open = strchr(pattern, '%')) && (close = strchr(open + 1, '%'));
         pattern = close + 1) {
        text_truncate(&field, 0);
        text_add_bytes(&field, open + 1, (size_t)(close - open - 1));
        const char *key = key_of(text_string(&field));
        if (*key && strcmp(key, "mpi.rank") != 0)
            visit(key, context);
    }

    text_free(&field);
}

void name_add_literal(struct text *pattern, const char *text) {
    for (; *text; text++) {
        if (*text == '%')
            text_add_char(pattern, '%');
        text_add_char(pattern, *text);
    }
}

void name_add_part(struct text *name, const char *output, const char *rank) {
    const char *extension = strrchr(basename(output), '.');
    if (!extension)
        extension = output + strlen(output);
    text_printf(name, "%.*s" NAME_PART "%s%s", (int)(extension - output), output, rank, extension);
}

bool name_add_whole(struct text *name, const char *path) {
    for (const char *mark = basename(path); (mark = strstr(mark, NAME_PART)); mark++) {
        const char *digits = mark + strlen(NAME_PART),
                   *rest = digits + strspn(digits, "0123456789");
        if (rest > digits && (!*rest || rest == strrchr(mark, '.'))) {
            text_printf(name, "%.*s%s", (int)(mark - path), path, rest);
            return true;
        }
    }

    return false;
}

uint32_t name_turn(const struct profile *profile) {
    const struct profile_global *turn = profile_find_global(profile, NAME_TURN);
    return turn ? (uint32_t)strtoul(turn->value, NULL, 10) : 0;
}
