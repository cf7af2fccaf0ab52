/* Needs nothing of libgomp but GOMP_parallel. Prints how many threads ran. */
#include <stdio.h>

int main(void) {
    int threads = 0;
#pragma omp parallel
    __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
    return printf("%d\n", threads) < 0;
}
