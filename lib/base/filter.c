#include "base/filter.h"

#include "base/words.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { REGEX_LIMIT = 256, REPEAT_LIMIT = 1000, BRANCH_LIMIT = 24 };

enum rule_kind { EXACT, PREFIX, REGEX, RULE_KINDS };
static const char *const kind_names[RULE_KINDS] = {"match", "startswith", "regex"};

struct filter_rule {
    enum rule_kind kind;
    char *text;
    regex_t regex;
};

/* regcomp expands a repeat into copies, so repeats of repeats can take gigabytes. */
static unsigned long count_copies(const char *pattern) {
    unsigned long copies = 1;
    for (const char *at = pattern; *at && copies <= REPEAT_LIMIT; at++) {
        if (at > pattern && strchr("+{", *at) && strchr("*+?})", at[-1]))
            copies *= 2;

        if (*at == '{') {
            char *end;
            unsigned long least = strtoul(at + 1, &end, 10),
                          most = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
            unsigned long count = most > least ? most : least;
            copies *= count > REPEAT_LIMIT ? REPEAT_LIMIT + 1 : count + !count;
        }
    }

    return copies;
}

/* Some patterns take exponential time. regcomp tries every way through the parts that can match
 * nothing, if they are in a repeated group or follow an anchor. Back-references are as slow when
 * matching. */
static bool is_affordable(const char *pattern) {
    unsigned long copies = count_copies(pattern), branches = 0, inner_anchors = 0, depth = 0;
    bool repeats_group = false;
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1]) {
            if (strchr("123456789", *++at))
                return false;
            inner_anchors += strchr("bB<>`'", *at) ? 2 : 0;
            continue;
        }

        if (*at == '(')
            depth++;
        else if (*at == ')' && depth)
            depth--;

        branches += strchr("*+?{|", *at) != NULL;
        repeats_group |= strchr(")*+?}", *at) && at[1] && strchr("*+{", at[1]);

        if (*at == '^' && at > pattern && at[-1] != '[')
            inner_anchors += depth || at[-1] != '|';
        if (*at == '$' && at[1])
            inner_anchors += depth || at[1] != '|';
    }

    if (strlen(pattern) > REGEX_LIMIT || copies > REPEAT_LIMIT || (repeats_group && inner_anchors))
        return false;
    if (!repeats_group && !inner_anchors)
        return true;
    return (branches + inner_anchors) * copies <= BRANCH_LIMIT;
}

static bool add_rule(struct filter *filter, enum rule_kind kind, const char *text,
                     struct error *error) {
    if (kind == REGEX && !is_affordable(text))
        return error_set(error, "the regular expression '%.60s' is too long or complex", text);

    struct filter_rule *rule = ARRAY_ADD(filter->rules);
    if (!rule || !(rule->text = strdup(text)))
        return error_set(error, "out of memory");

    int flags = REG_EXTENDED | (filter->any_case ? REG_ICASE : 0);
    int status = kind == REGEX ? regcomp(&rule->regex, text, flags) : 0;
    if (status == 0) {
        rule->kind = kind;
        return true;
    }

    char reason[128];
    regerror(status, &rule->regex, reason, sizeof reason);
    return error_set(error, "'%s' is not a regular expression: %s", text, reason);
}

/* Names in a list may hold spaces: the quotes around a whole list are gone by now. */
static const char *read_name(const char *at, struct text *name) {
    text_truncate(name, 0);
    at = words_skip_space(at);

    while ((at = words_read(at, name))) {
        const char *next = words_skip_space(at);
        if (!*next || strchr(",()", *next))
            return next;
        next += *next == '=';
        text_add_bytes(name, at, (size_t)(next - at));
        at = next;
    }

    return NULL;
}

/* RULE_KINDS if the word names none. */
static enum rule_kind find_kind(const char *word) {
    enum rule_kind kind = EXACT;
    while (kind < RULE_KINDS && strcasecmp(word, kind_names[kind]) != 0)
        kind++;
    return kind;
}

static bool parse_rules(struct filter *filter, const char *at, struct text *name,
                        struct error *error) {
    enum rule_kind kind = EXACT;
    for (bool inside = false;; at++) {
        if (!(at = read_name(at, name)))
            return error_set(error, "a quote is never closed");

        if (*at == '(') {
            kind = find_kind(text_string(name));
            if (inside || kind == RULE_KINDS)
                return error_set(error,
                                 "'%s(' is not match(, startswith( or regex(; quote a name "
                                 "that holds parentheses",
                                 text_string(name));

            inside = true;
            continue;
        }

        if (name->length && !add_rule(filter, kind, text_string(name), error))
            return false;
        if (*at == ')' && !inside)
            return error_set(error, "a ')' closes nothing");

        if (*at == ')') {
            inside = false;
            kind = EXACT;
        }

        if (!*at)
            return !inside || error_set(error, "a '(' is never closed");
    }
}

bool filter_parse(struct filter *filter, const char *text, struct error *error) {
    struct text name = {0};
    bool parsed = parse_rules(filter, text, &name, error);
    text_free(&name);
    if (!parsed)
        filter_free(filter);
    return parsed;
}

static bool rule_matches(const struct filter_rule *rule, const char *name, bool any_case) {
    if (rule->kind == REGEX) {
        regmatch_t match;
        return regexec(&rule->regex, name, 1, &match, 0) == 0 && match.rm_so == 0 &&
               !name[match.rm_eo];
    }

    size_t length = strlen(rule->text) + (rule->kind == EXACT);
    return (any_case ? strncasecmp : strncmp)(name, rule->text, length) == 0;
}

bool filter_matches(const struct filter *filter, const char *name) {
    for (uint32_t i = 0; i < filter->rules.count; i++) {
        if (rule_matches(&filter->rules.items[i], name, filter->any_case))
            return true;
    }
    return false;
}

const char *filter_exact_name(const struct filter *filter, uint32_t rule) {
    return filter->rules.items[rule].kind == EXACT ? filter->rules.items[rule].text : NULL;
}

void filter_free(struct filter *filter) {
    for (uint32_t i = 0; i < filter->rules.count; i++) {
        if (filter->rules.items[i].kind == REGEX)
            regfree(&filter->rules.items[i].regex);
        free(filter->rules.items[i].text);
    }

    free(filter->rules.items);
    *filter = (struct filter){.any_case = filter->any_case};
}
