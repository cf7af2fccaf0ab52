/* Preloaded: counts the references that SimGrid takes to its transfers, in the file that WORK_COUNT
 * names. Going through a queue takes one for each transfer in it, so this measures work. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define SYMBOL "_ZN7simgrid6kernel8activity21intrusive_ptr_add_refEPNS1_12ActivityImplE"

void add_reference(void *activity) __asm__(SYMBOL);

void add_reference(void *activity) {
    static void (*real)(void *);
    static uint64_t *count;
    if (!real) {
        const char *path = getenv("WORK_COUNT");
        real = (void (*)(void *))dlsym(RTLD_NEXT, SYMBOL);
        count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED,
                     path ? open(path, O_RDWR) : -1, 0);
    }

    ++*count;
    real(activity);
}
