/* Four threads each visit a region twice, as pthreads or as an OpenMP team. */
#include <caliper/cali.h>
#include <pthread.h>
#include <unistd.h>

enum { THREADS = 4 };

static void *work(void *unused) {
    for (int i = 0; i < 2; i++) {
        CALI_MARK_BEGIN("work");
        usleep(20000);
        CALI_MARK_END("work");
    }
    return unused;
}

int main(void) {
    CALI_MARK_BEGIN("solve");
#ifdef _OPENMP
#pragma omp parallel num_threads(THREADS)
    work(NULL);
#else
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
#endif
    CALI_MARK_END("solve");
    return 0;
}
