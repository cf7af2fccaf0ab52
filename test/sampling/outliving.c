/* Main leaves by pthread_exit, and a thread of either kind works on. Run: outliving posix|c11 */
#include "work.h"

#include <caliper/cali.h>
#include <pthread.h>
#include <string.h>
#include <threads.h>

APART static int outlive(void *unused) {
    (void)unused;
    BURN(0.3);
    return 0;
}

static void *outlive_posix(void *unused) {
    outlive(unused);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t posix;
    thrd_t c11;
    cali_init();
    if (argc > 1 && strcmp(argv[1], "c11") == 0 ? thrd_create(&c11, outlive, NULL) != thrd_success
                                                : pthread_create(&posix, NULL, outlive_posix, NULL))
        return 1;
    pthread_exit(NULL);
}
