/* Marks ROCTx ranges, as a program or as a library. Arguments are libraries to open and run. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

int roctxRangePushA(const char *name);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char *name);
void roctxRangeStop(uint64_t id);
void mark_ranges(void);

#ifndef OPENS_LIBRARIES
void mark_ranges(void) {
    printf("%d\n", roctxRangePushA("outer"));
    printf("%d\n", roctxRangePushA("inner"));
    printf("%d\n", roctxRangePop());
    roctxRangeStop(roctxRangeStartA("span"));
    printf("%d\n", roctxRangePop());
}

int main(void) {
    mark_ranges();
    return 0;
}
#else
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (!library)
            return 1;
        ((void (*)(void))dlsym(library, "mark_ranges"))();
    }
    return 0;
}
#endif
