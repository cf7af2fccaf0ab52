#include "spec/repair.h"

#include "base/byte_order_mark.h"
#include "base/words.h"

#include <string.h>

#define SPACE " \t\n\v\f\r"

/* The marks of a pair have one length. */
struct quotes {
    const char *open, *close;
};

/* The last two are the curly ones that word processors make. */
static const struct quotes quote_pairs[] = {
    {"\"", "\""}, {"'", "'"}, {"\xe2\x80\x9c", "\xe2\x80\x9d"}, {"\xe2\x80\x98", "\xe2\x80\x99"}};

static const struct quotes *quotes_opening_at(const char *at) {
    for (size_t i = 0; i < COUNT_OF(quote_pairs); i++) {
        if (has_prefix(at, quote_pairs[i].open))
            return &quote_pairs[i];
    }
    return NULL;
}

/* Finds the mark that ends quotes around whole items, as in 'spot(output='a')'. NULL if they hold
 * just a name, or are never closed. */
static char *find_outer_close(char *inside, const struct quotes *quotes) {
    char *first = strstr(inside, quotes->close);
    if (!first || inside + strcspn(inside, ",(=" SPACE) >= first)
        return NULL;

    int depth = 0;
    bool in_value = false;
    for (char *at = inside; *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
        } else if (has_prefix(at, quotes->close)) {
            const char *after = at + strlen(quotes->close);
            if (!*words_skip_space(after))
                return at;
            if (!in_value && depth <= 0 && strchr("," SPACE, *after))
                return at;
            in_value = !in_value;
        } else if (has_prefix(at, quotes->open)) {
            in_value = true;
        } else if (!in_value) {
            depth += (*at == '(') - (*at == ')');
        }
    }
    return NULL;
}

static bool blank_outer_quotes(char *open, const struct quotes *quotes) {
    size_t length = strlen(quotes->open);
    char *close = find_outer_close(open + length, quotes);
    if (!close)
        return false;

    memset(open, ' ', length);
    memset(close, ' ', length);
    return true;
}

/* Turns other quotes around a whole word into the grammar's own. */
static bool straighten_quotes(char *open, const struct quotes *quotes) {
    size_t length = strlen(quotes->open);
    char *close = strstr(open + length, quotes->close);
    if (!close || !strchr(",=()" SPACE, close[length]) || memchr(open, '"', (size_t)(close - open)))
        return false;

    memset(open, ' ', length);
    memset(close, ' ', length);
    open[length - 1] = close[0] = '"';
    return true;
}

/* `between_items` holds at the top level, where a name is due. */
static void repair_word_start(char *text, char *at, bool between_items,
                              struct syntax_doubts *doubts) {
    const struct quotes *quotes = quotes_opening_at(at);
    if (has_prefix(at, BYTE_ORDER_MARK))
        memset(at, ' ', strlen(BYTE_ORDER_MARK));
    if (!quotes || (between_items && blank_outer_quotes(at, quotes)))
        return;

    if (straighten_quotes(at, quotes))
        syntax_doubt(doubts, (size_t)(at - text),
                     "these quotes are read as \"...\", and are no part of the word");
}

/* A job script that escapes them once too often leaves \\"...\\" around the whole. */
static void blank_escaped_quotes(char *text) {
    char *open = text + strspn(text, SPACE), *close = strrchr(open, '"');
    if (has_prefix(open, "\\\"") && close > open + 2 && close[-1] == '\\' &&
        !*words_skip_space(close + 1)) {
        memset(open, ' ', 2);
        memset(close - 1, ' ', 2);
    }
}

void repair_string(struct text *meant, const char *typed, struct syntax_doubts *doubts) {
    text_add(meant, typed);
    if (meant->failed || !meant->length)
        return;

    char *text = meant->bytes;
    blank_escaped_quotes(text);

    size_t depth = 0;
    bool quoted = false, in_word = false, after_equals = false;
    for (char *at = text; *at; at++) {
        if (!in_word)
            repair_word_start(text, at, !depth && !after_equals, doubts);

        quoted ^= *at == '"';
        in_word = quoted || !strchr(",=()" SPACE, *at);
        if (!strchr(SPACE, *at))
            after_equals = *at == '=';

        if (*at == '\\' && at[1])
            at++;
        else if (!quoted && *at == '(')
            depth++;
        else if (!quoted && *at == ')' && depth)
            depth--;
    }

    /* Where an open quote should end is anyone's guess. */
    if (quoted || !depth)
        return;

    syntax_doubt(doubts, meant->length, "a '(' is never closed, so it is closed at the end");
    while (depth--)
        text_add_char(meant, ')');
}
