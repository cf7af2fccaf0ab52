/* Stands in for ROCTx, and prints its calls after the name COPY. */
#include <stdint.h>
#include <stdio.h>

int roctxRangePushA(const char *name);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char *name);
void roctxRangeStop(uint64_t id);

#ifndef COPY
#define COPY "roctx"
#endif

static int depth;

int roctxRangePushA(const char *name) {
    printf(COPY " push %s\n", name);
    return depth++;
}

int roctxRangePop(void) {
    printf(COPY " pop\n");
    return --depth;
}

uint64_t roctxRangeStartA(const char *name) { return (uint64_t)printf(COPY " start %s\n", name); }

void roctxRangeStop(uint64_t id) { printf(COPY " stop %d\n", (int)id); }
