/* A library that reads the environment as early as it can: while it is being relocated, and in its
 * constructor. With -DPROGRAM, the program that uses it. */
#include <stdio.h>
#include <stdlib.h>

void print_variables(void);

#ifdef PROGRAM
int main(void) {
    print_variables();
    return 0;
}
#else
static const char *at_relocation, *at_construction;

static const char *shown(const char *value) { return value ? value : "unset"; }

static void print(void) {
    printf("%s %s %s\n", shown(at_relocation), shown(at_construction), shown(getenv("COLOR")));
    printf("%s %s\n", shown(getenv("KOKKOS_TOOLS_LIBS")), shown(getenv("NVTX_INJECTION64_PATH")));
}

static void (*choose_printer(void))(void) {
    at_relocation = getenv("COLOR");
    return print;
}

static void chosen_printer(void) __attribute__((ifunc("choose_printer")));

__attribute__((constructor)) static void construct(void) { at_construction = getenv("COLOR"); }

void print_variables(void) { chosen_printer(); }
#endif
