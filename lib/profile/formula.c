#include "profile/formula.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { STEP_LIMIT = 256, DEPTH_LIMIT = 32 };
enum { NUMBER = '0', NAME = 'n', NEGATE = '~', MIN = 'm', MAX = 'M', IF = '?' };

#define DIGITS "0123456789"

/* From the loosest to the tightest. */
static const char *const operators[] = {"<>", "+-", "*/"};

struct parser {
    struct formula *formula;
    const char *at;
    formula_lookup *lookup;
    void *context;
    struct error *error;
    unsigned depth;
};

size_t formula_name_length(const char *text) {
    return strspn(text, DIGITS)
               ? 0
               : strspn(text, "abcdefghijklmnopqrstuvwxyz_" DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

static char peek(struct parser *parser) {
    parser->at += strspn(parser->at, " \t");
    return *parser->at;
}

static bool expected(struct parser *parser, const char *what) {
    return peek(parser) ? error_set(parser->error, "expected %s at '%.40s'", what, parser->at)
                        : error_set(parser->error, "expected %s at the end of the line", what);
}

static bool take(struct parser *parser, char mark) {
    if (peek(parser) != mark)
        return expected(parser, (char[]){'\'', mark, '\'', '\0'});
    parser->at++;
    return true;
}

static bool emit(struct parser *parser, struct formula_step step) {
    if (parser->formula->steps.count == STEP_LIMIT)
        return error_set(parser->error, "a formula has at most %d terms and operators", STEP_LIMIT);

    struct formula_step *slot = ARRAY_ADD(parser->formula->steps);
    if (!slot)
        return error_set(parser->error, "out of memory");

    *slot = step;
    return true;
}

static bool emit_operation(struct parser *parser, char operation) {
    return emit(parser, (struct formula_step){.operation = operation});
}

static bool parse_level(struct parser *parser, size_t level);

static bool parse_call(struct parser *parser, const char *name, size_t length) {
    static const struct {
        const char *name;
        char operation;
        int arguments;
    } functions[] = {{"min", MIN, 2}, {"max", MAX, 2}, {"if", IF, 3}};

    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strlen(functions[i].name) != length ||
            strncasecmp(functions[i].name, name, length) != 0)
            continue;

        for (int argument = 0; argument < functions[i].arguments; argument++) {
            if (!take(parser, argument ? ',' : '(') || !parse_level(parser, 0))
                return false;
        }

        return take(parser, ')') && emit_operation(parser, functions[i].operation);
    }

    return error_set(parser->error, "'%.*s' is not min, max or if", (int)length, name);
}

static bool parse_name(struct parser *parser, size_t length) {
    const char *name = parser->at;
    parser->at += length;
    if (peek(parser) == '(')
        return parse_call(parser, name, length);

    uint32_t place = parser->lookup(parser->context, name, length);
    if (place == FORMULA_NO_NAME)
        return error_set(parser->error, "'%.*s' is not defined on an earlier line", (int)length,
                         name);

    return emit(parser, (struct formula_step){.operation = NAME, .name = place});
}

static bool parse_operand(struct parser *parser) {
    char first = peek(parser), *end;
    size_t length = formula_name_length(parser->at);
    if (length)
        return parse_name(parser, length);
    if (first == '(')
        return take(parser, '(') && parse_level(parser, 0) && take(parser, ')');

    if (first == '-')
        return take(parser, '-') && parse_level(parser, COUNT_OF(operators)) &&
               emit_operation(parser, NEGATE);

    double number = strtod_l(parser->at, &end, text_locale());
    if (!strspn(parser->at, DIGITS ".") || end == parser->at || !isfinite(number))
        return expected(parser, "a number, a name or '('");

    parser->at = end;
    return emit(parser, (struct formula_step){.operation = NUMBER, .number = number});
}

static bool parse_level(struct parser *parser, size_t level) {
    if (level == COUNT_OF(operators)) {
        if (++parser->depth > DEPTH_LIMIT)
            return error_set(parser->error, "a formula nests at most %d deep", DEPTH_LIMIT);
        bool parsed = parse_operand(parser);
        parser->depth--;
        return parsed;
    }

    if (!parse_level(parser, level + 1))
        return false;

    while (peek(parser) && strchr(operators[level], *parser->at)) {
        char operation = *parser->at++;
        if (!parse_level(parser, level + 1) || !emit_operation(parser, operation))
            return false;
    }

    return true;
}

bool formula_parse(struct formula *formula, const char *text, formula_lookup *lookup, void *context,
                   struct error *error) {
    struct parser parser = {formula, text, lookup, context, error, 0};
    return parse_level(&parser, 0) && (!peek(&parser) || expected(&parser, "an operator"));
}

/* 0 / 0 is 0: none of no events. */
static double divide(double left, double right) {
    if (right != 0)
        return left / right;
    return left == 0 ? 0 : NAN;
}

static double choose(double condition, double if_true, double if_false) {
    if (isnan(condition))
        return NAN;
    return condition != 0 ? if_true : if_false;
}

static double combine(char operation, double left, double right) {
    if (isnan(left) || isnan(right))
        return NAN;

    switch (operation) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    case '/':
        return divide(left, right);
    case '<':
        return left < right;
    case '>':
        return left > right;
    default:
        return operation == MIN ? fmin(left, right) : fmax(left, right);
    }
}

double formula_value(const struct formula *formula, const double *values) {
    double stack[STEP_LIMIT + 1] = {0}, *top = stack;
    for (uint32_t i = 0; i < formula->steps.count; i++) {
        const struct formula_step *step = &formula->steps.items[i];
        if (step->operation == NUMBER || step->operation == NAME) {
            *++top = step->operation == NAME ? values[step->name] : step->number;
        } else if (step->operation == NEGATE) {
            *top = -*top;
        } else if (step->operation == IF && top - stack >= 3) {
            top -= 2;
            *top = choose(*top, top[1], top[2]);
        } else if (top - stack >= 2) {
            top--;
            *top = combine(step->operation, *top, top[1]);
        }
    }

    return *top;
}
