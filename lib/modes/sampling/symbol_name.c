#include "modes/sampling/symbol_name.h"

#include "base/array.h"
#include "profile/stacks.h"

#include <stdlib.h>

/* What gcc, Intel's compilers and clang append for the body of an OpenMP construct. */
static const char *const openmp_suffixes[] = {"._omp_fn.", ".DIR.OMP.", ".omp_outlined"};
/* A symbol's version, and the copies and pieces that optimisers make of a function. */
static const char *const other_suffixes[] = {"@",     ".constprop.", ".isra.", ".part.",
                                             ".cold", ".lto_priv.",  ".llvm."};

/* Returns whether the name had one of the suffixes. */
static bool cut_at_suffix(struct text *name, const char *const *suffixes, size_t count) {
    size_t whole = name->length;
    for (size_t i = 0; i < count; i++) {
        const char *start = text_string(name), *suffix = strstr(start, suffixes[i]);
        if (suffix && suffix > start)
            text_truncate(name, (size_t)(suffix - start));
    }

    return name->length < whole;
}

/* gcc numbers a nested function, such as a procedure that a Fortran program contains. */
static void cut_number(struct text *name) {
    const char *start = text_string(name), *dot = strrchr(start, '.');
    if (dot && dot > start && dot == strchr(start, '.') && dot[1] &&
        !dot[1 + strspn(dot + 1, "0123456789")])
        text_truncate(name, (size_t)(dot - start));
}

/* gfortran writes __module_MOD_procedure, and Intel's compilers module_mp_procedure_. */
static void add_fortran_name(struct text *text, const char *name) {
    const char *gnu = strstr(name, "_MOD_"), *intel = strstr(name, "_mp_");
    const char *end = name + strlen(name);

    if (gnu && gnu > name + 2 && has_prefix(name, "__"))
        text_printf(text, "%.*s::%s", (int)(gnu - name - 2), name + 2, gnu + 5);
    else if (intel && intel > name && end > intel + 5 && end[-1] == '_')
        text_printf(text, "%.*s::%.*s", (int)(intel - name), name, (int)(end - intel - 5),
                    intel + 4);
    else
        text_add(text, name);
}

void symbol_add_name(struct text *text, const char *symbol, cxx_demangler *demangle) {
    struct text bare = {0}, plain = {0};
    text_add(&bare, symbol);
    bool is_openmp = cut_at_suffix(&bare, openmp_suffixes, COUNT_OF(openmp_suffixes));
    cut_at_suffix(&bare, other_suffixes, COUNT_OF(other_suffixes));
    cut_number(&bare);

    char *cxx = NULL;
    if (demangle && has_prefix(symbol, "_Z"))
        cxx = demangle(text_string(&bare), NULL, NULL, NULL);

    if (cxx)
        text_add(&plain, cxx);
    else
        add_fortran_name(&plain, text_string(&bare));

    text_add_printable(text, text_string(&plain));
    text_add(text, is_openmp ? SUFFIX_PARALLEL_BODY : "");

    text->failed |= bare.failed || plain.failed;
    free(cxx);
    text_free(&bare);
    text_free(&plain);
}
