/* A library for Python to load. Its sum is right only if all its calls reach one runtime. */
#include <omp.h>

#ifndef NAME
#define NAME count
#endif

long NAME(int length);
long NAME(int length) {
    long sum = 0;
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < length; i++) {
            for (volatile int delay = 0; delay < 100000; delay++)
                continue;
            __atomic_add_fetch(&sum, i, __ATOMIC_RELAXED);
        }

        __atomic_add_fetch(&sum, omp_get_thread_num(), __ATOMIC_RELAXED);
    }

    return sum;
}
