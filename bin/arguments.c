#include "arguments.h"

#include "base/text.h"
#include "commands.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

int arguments_choose(const struct usage *usage, int key, const char *word) {
    const struct usage_option *option = command_option(usage, key);
    const char *const *names = option->choices.names;
    int count = (int)option->choices.count;

    for (int i = 0; i < count; i++) {
        if (strcasecmp(word, names[i]) == 0)
            return i;
    }

    struct text choices = {0};
    for (int i = 0; i < count; i++) {
        if (i > 0)
            text_add(&choices, i < count - 1 ? ", " : " or ");
        text_printf(&choices, "'%s'", names[i]);
    }

    command_misused(usage->name, "--%s takes %s, not '%s'", option->name, text_string(&choices),
                    word);
    text_free(&choices);
    return -1;
}

bool arguments_read_whole(const char *command, const char *option, const char *word, uint32_t least,
                          uint32_t *value) {
    char *end;
    unsigned long long number = strtoull(word, &end, 10);
    *value = (uint32_t)number;

    if (isdigit((unsigned char)*word) && !*end && number >= least && number < UINT32_MAX)
        return true;

    command_misused(command, "--%s needs a whole number from %u, not '%s'", option, least, word);
    return false;
}

bool arguments_read_share(const char *command, const char *option, const char *word, double most,
                          double *share) {
    char *end;
    *share = strtod(word, &end) / 100;
    if (end != word && (!*end || strcmp(end, "%") == 0) && isfinite(*share) && *share >= 0 &&
        *share <= most)
        return true;

    command_misused(command, "--%s needs a percentage from 0%s, not '%s'", option,
                    isfinite(most) ? " to 100" : "", word);
    return false;
}

struct render_options arguments_for_terminal(void) {
    enum { NARROWEST = 40, WIDEST = 160 };
    const char *no_color = getenv("NO_COLOR"), *columns = getenv("COLUMNS");
    struct winsize size;
    long width = columns ? strtol(columns, NULL, 10) : 0;
    if (width <= 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        width = size.ws_col;

    return (struct render_options){
        .color = isatty(STDOUT_FILENO) && !(no_color && *no_color),
        .width = width > 0 ? (size_t)fmin(WIDEST, fmax(NARROWEST, (double)width)) : 0};
}
