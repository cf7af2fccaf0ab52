/* Preloaded. Counts how often the loader is asked which library holds an address. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

static long lookups;

int count_lookup(void *address, void *result) __asm__("_dl_find_object");

int count_lookup(void *address, void *result) {
    static int (*next)(void *, void *);
    if (!next)
        next = (int (*)(void *, void *))dlsym(RTLD_NEXT, "_dl_find_object");

    lookups++;
    return next(address, result);
}

__attribute__((destructor)) static void print_count(void) { printf("%ld lookups\n", lookups); }
