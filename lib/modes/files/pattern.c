#include "modes/files/pattern.h"

#include "base/digits.h"

#include <string.h>

/* A longer run of digits is several numbers, so that each is exact even as a double. */
enum { NUMBER_DIGITS = 15 };

void pattern_make(char *path, struct pattern_numbers *numbers) {
    size_t length = strlen(path);
    numbers->count = 0;
    for (char *asterisk = path; (asterisk = strchr(asterisk, '*'));)
        *asterisk = '?';

    for (size_t end = length; end > 0 && numbers->count < PATTERN_NUMBERS;) {
        size_t start = end;
        while (start > 0 && end - start < NUMBER_DIGITS && is_digit(path[start - 1]))
            start--;
        if (start == end) {
            end--;
            continue;
        }

        uint64_t number = 1;
        for (size_t i = start; i < end; i++)
            number = number * 10 + (uint64_t)(path[i] - '0');
        numbers->each[numbers->count++] = number;

        path[start] = '*';
        memmove(path + start + 1, path + end, length - end + 1);
        length -= end - start - 1;
        end = start;
    }
}

void pattern_restore(struct text *text, const char *pattern,
                     const struct pattern_numbers *numbers) {
    uint32_t later = 0;
    for (const char *at = pattern; *at; at++)
        later += *at == '*';

    bool follows_asterisk = false;
    for (; *pattern; pattern++) {
        later -= *pattern == '*';
        bool is_known = *pattern == '*' && later < numbers->count && numbers->each[later] >= 10;

        if (is_known) {
            char digits[DIGITS_LIMIT + 1] = "";
            text_add(text, digits_write(digits + DIGITS_LIMIT, numbers->each[later]) + 1);
        } else if (*pattern != '*' || !follows_asterisk) {
            text_add_char(text, *pattern);
        }
        follows_asterisk = *pattern == '*' && !is_known;
    }
}

void pattern_tidy_path(char *path) {
    char *kept_end = path;

    for (const char *at = path; *at;) {
        at += strspn(at, "/");
        size_t length = strcspn(at, "/");

        if (length == 2 && has_prefix(at, "..")) {
            while (kept_end > path && *--kept_end != '/') {
            }
        } else if (length > 1 || (length == 1 && *at != '.')) {
            *kept_end++ = '/';
            memmove(kept_end, at, length);
            kept_end += length;
        }
        at += length;
    }

    if (kept_end == path)
        *kept_end++ = '/';
    *kept_end = '\0';
}

const char *pattern_path_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    bool is_within = length && strncmp(path, folder, length) == 0 && path[length] == '/';
    return is_within ? path + length + 1 : NULL;
}

/* clang-format off */
/* Not the whole of /usr, /var or /dev: sites keep users' data there. */
static const char *const system_prefixes[] = {
    "/proc/", "/sys/", "/dev/", "/etc/", "/bin/", "/sbin/", "/boot/", "/run/", "/lib/", "/lib32/",
    "/lib64/", "/usr/bin/", "/usr/sbin/", "/usr/lib", "/usr/share/", "/usr/include/", "/usr/local/",
    "/var/lib/", "/var/run/", "/var/cache/", "/var/db/", "/memfd:"};

static const char *const left_out_parts[] = {
    "/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3", "/__pycache__/",
    "/dev/shm/ranktap-", ".journals/"};
/* clang-format on */

bool pattern_is_left_out(const char *path, const char *folder) {
    for (size_t i = 0; i < COUNT_OF(left_out_parts); i++) {
        if (strstr(path, left_out_parts[i]))
            return true;
    }

    if (pattern_path_within(path, folder) || has_prefix(path, "/dev/shm/"))
        return false;

    for (size_t i = 0; i < COUNT_OF(system_prefixes); i++) {
        if (has_prefix(path, system_prefixes[i]))
            return true;
    }
    return false;
}
