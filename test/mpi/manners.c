/* What a profiler must leave as it found it. Prints what differs; run: manners CASE */
#define _GNU_SOURCE
#include <caliper/cali.h>
#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) ((condition) ? 0 : printf("line %d: %s\n", __LINE__, #condition))

/* Each name is new, so the journal has to grow. The last end is stray, and warns. */
static void regions(void) {
    char name[32];
    for (int i = 0; i < 2000; i++) {
        snprintf(name, sizeof name, "n%d", i);
        errno = EDOM;
        cali_begin_region(name);
        cali_end_region(i < 1999 ? name : "stray");
        CHECK(errno == EDOM);
    }
    cali_end_region(name);
}

static void exchange(void) {
    char out[100] = "", in[100];
    MPI_Request request;
    MPI_Irecv(in, 100, MPI_CHAR, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(out, 100, MPI_CHAR, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Set after MPI_Init, which itself rounds. Even an inexact result then raises SIGFPE. */
static void floating_point(void) {
    MPI_Init(NULL, NULL);
    exchange();
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    regions();
    cali_set_global_double_byname("third", 0.3);
    cali_begin_comm_region("exchange");
    exchange();
    cali_end_comm_region("exchange");
    CHECK(!fetestexcept(FE_ALL_EXCEPT));
    fedisableexcept(FE_INEXACT);
    MPI_Finalize();
    CHECK(fegetround() == FE_UPWARD && fegetexcept() == (FE_ALL_EXCEPT & ~FE_INEXACT));
}

static void *work_while_cancelled(void *finished) {
    pthread_cancel(pthread_self());
    regions();
    *(int *)finished = 1;
    pthread_testcancel();
    return NULL;
}

static void cancellation(void) {
    pthread_t thread;
    void *result = NULL;
    int finished = 0;
    MPI_Init(NULL, NULL);
    pthread_create(&thread, NULL, work_while_cancelled, &finished);
    pthread_join(thread, &result);
    CHECK(finished && result == PTHREAD_CANCELED);
    MPI_Finalize();
}

static void comma_locale(void) {
    char text[8];
    CHECK(setlocale(LC_ALL, ""));
    MPI_Init(NULL, NULL);
    cali_set_global_double_byname("half", 0.5);
    exchange();
    MPI_Finalize();
    snprintf(text, sizeof text, "%.1f", 0.5);
    CHECK(strcmp(text, "0,5") == 0);
}

static void spawn(char *program) {
    MPI_Comm other;
    int value = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF,
                       &other, MPI_ERRCODES_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 0, 0, other);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&other);
    MPI_Finalize();
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "floating_point") == 0)
        floating_point();
    else if (strcmp(name, "cancellation") == 0)
        cancellation();
    else if (strcmp(name, "comma_locale") == 0)
        comma_locale();
    else
        spawn(argv[0]);
    return 0;
}
