#include "table/function_name.h"

#include "table/table.h"

#include <stdlib.h>

static const char ANONYMOUS[] = "(anonymous namespace)::";
static const char LAMBDA_IN[] = "lambda in ";
static const char CALL_OPERATOR[] = "operator()";

/* The bracket that opens the parameters, or the end of a name that has none. */
static const char *find_parameters(const char *function) {
    const char *end = function + strlen(function), *close = strrchr(function, ')');
    if (!close || (close[1] && close[1] != ' '))
        return end;

    const char *open = close;
    for (int depth = 1; depth && open > function;) {
        open--;
        depth += (*open == ')') - (*open == '(');
    }

    bool is_name = open == function || strcmp(function, "operator()") == 0;
    return is_name ? end : open;
}

/* Adds `name` without its return type, and with <> for the arguments of each template. */
static void add_without_types(struct text *text, const char *name) {
    int depth = 0, brackets = 0;

    for (const char *at = name; *at; at++) {
        at = skip_prefix(at, ANONYMOUS);
        if (!depth && has_prefix(at, CALL_OPERATOR)) {
            text_add(text, CALL_OPERATOR); /* A generic lambda's has template arguments. */
            at += strlen(CALL_OPERATOR) - 1;
            continue;
        }

        if (!*at || (!depth && has_prefix(at, "operator"))) {
            text_add(text, at); /* An operator may have any of these signs in its name. */
            return;
        }

        depth -= *at == '>';
        brackets += (*at == '(') - (*at == ')');
        if (!depth && !brackets && *at == ' ' && at[1] != '[')
            text_truncate(text, 0);
        else if (!depth)
            text_add_char(text, *at);
        depth += *at == '<';
    }
}

/* Python calls a comprehension in `run` "run.<locals>.<listcomp>". Such an ending says less than
 * the function's name. */
static void drop_unnamed_ending(struct text *name) {
    const char *start = text_string(name), *dot;
    while ((dot = strrchr(start, '.')) && dot[1] == '<')
        text_truncate(name, (size_t)(dot - start));
}

/* Of "f(int)::{lambda()#1}::operator()", where "f(int)" ends. NULL for any other function, such as
 * a template that has a lambda among its arguments. */
static const char *find_lambda(const char *function) {
    int depth = 0;
    for (const char *at = function; *at; at++) {
        if (!depth && has_prefix(at, "::{lambda("))
            return at;
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    }

    return NULL;
}

static void add_shortened(struct text *text, const char *function, size_t width) {
    struct text bare = {0}, printable = {0}, brief = {0};
    text_add_bytes(&bare, function, (size_t)(find_parameters(function) - function));
    text_add_printable(&printable, text_string(&bare));

    const char *name = text_string(&printable);
    bool is_python = *name == '<' || strstr(name, ".<"); /* As in "run.<locals>.<lambda>". */
    if (text_width(name) > width && is_python)
        drop_unnamed_ending(&printable);

    if (text_width(name) > width && !is_python) {
        add_without_types(&brief, name);
        name = text_string(&brief);
    }

    const char *scope = is_python ? "." : "::";
    while (text_width(name) > width && strstr(name, scope))
        name = strstr(name, scope) + strlen(scope);

    if (text_width(name) > width)
        table_add_shortened(text, name, width, "...");
    else
        text_add(text, name);

    text->failed |= bare.failed || printable.failed || brief.failed;
    text_free(&bare);
    text_free(&printable);
    text_free(&brief);
}

void function_name_add(struct text *text, const char *function, size_t width) {
    const char *lambda = find_lambda(function);
    if (!lambda) {
        add_shortened(text, strcmp(function, "MAIN__") == 0 ? "main program" : function, width);
        return;
    }

    struct text enclosing = {0};
    text_add_bytes(&enclosing, function, (size_t)(lambda - function));
    if (width > 2 * strlen(LAMBDA_IN)) {
        text_add(text, LAMBDA_IN);
        width -= strlen(LAMBDA_IN);
    }

    add_shortened(text, skip_prefix(text_string(&enclosing), "auto "), width);
    text->failed |= enclosing.failed;
    text_free(&enclosing);
}

/* Where the template argument that goes on to `end` begins. */
static const char *argument_start(const char *name, const char *end) {
    const char *at = end;
    for (int depth = 0; at > name && (depth || !strchr("<,", at[-1])); at--)
        depth += (at[-1] == '>' || at[-1] == ')') - (at[-1] == '<' || at[-1] == '(');
    return at;
}

static const char *argument_end(const char *start) {
    const char *at = start;
    for (int depth = 0; *at && (depth || !strchr(">,", *at)); at++)
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    return at;
}

struct held_lambda {
    const char *function, *function_end;
    const char *number;
};

/* On the host, nvcc writes __nv_dl_tag<TYPE, FUNCTION, NUMBER>, or &(FUNCTION(...)) there. Other
 * compilers write FUNCTION(...)::{lambda(...)#NUMBER}. */
static bool find_held_lambda(const char *name, struct held_lambda *lambda) {
    static const char tag[] = "__nv_dl_tag<";
    const char *at = strstr(name, tag);
    if (at) {
        at = argument_end(at + strlen(tag));
        if (*at != ',')
            return false;

        const char *end = argument_end(++at);
        bool has_brackets = has_prefix(at, " &(") && end[-1] == ')';
        *lambda = (struct held_lambda){at + 3 * has_brackets, end - has_brackets, end};
        return *end == ',';
    }

    at = strstr(name, "::{lambda(");
    if (!at)
        return false;

    *lambda = (struct held_lambda){argument_start(name, at), at, strchr(at, '#')};
    return lambda->function > name && lambda->number;
}

bool function_name_add_held_lambda(struct text *text, const char *name) {
    enum { FUNCTION_WIDTH = 60 };
    struct held_lambda lambda = {0};
    if (!find_held_lambda(name, &lambda))
        return false;

    unsigned long number = strtoul(lambda.number + 1, NULL, 10);
    if (number > 1)
        text_printf(text, "lambda %lu in ", number);
    else
        text_add(text, LAMBDA_IN);

    struct text function = {0};
    text_add_bytes(&function, lambda.function, (size_t)(lambda.function_end - lambda.function));
    const char *start = text_string(&function);
    add_shortened(text, start + strspn(start, " &"), FUNCTION_WIDTH);

    text->failed |= function.failed;
    text_free(&function);
    return true;
}
