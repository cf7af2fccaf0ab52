/* Places that are visited again and again, and so by the fast paths. One rank.
 *
 *   revisits kinds    one name, at one address, as each kind of region in turn
 *   revisits varied   many comm regions inside one, whose visits move different amounts
 *   revisits worker   a worker repeats itself while the main thread goes from region to region
 *   revisits late     a worker's 10,002nd call takes 50 ms */
#include <caliper/cali.h>
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 5, REPEATS = 3, STAYS = 6, LATE_CALL = 10002, VARIED_REGIONS = 300 };
static pthread_barrier_t turn;
static int call;

static void message(int bytes) {
    char data[8] = {0};
    MPI_Sendrecv_replace(data, bytes, MPI_CHAR, 0, 0, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void visit(void (*begin)(const char *), void (*end)(const char *), int times, int bytes) {
    for (int i = 0; i < times; i++) {
        errno = EDOM;
        begin("x");
        if (errno != EDOM)
            abort();
        message(bytes);
        errno = EDOM;
        end("x");
        if (errno != EDOM)
            abort();
    }
}

static void end_loop(const char *name) {
    (void)name;
    CALI_MARK_ITERATION_BEGIN(loop, call++);
    CALI_MARK_ITERATION_END(loop);
    CALI_MARK_LOOP_END(loop);
}

static void kinds(void) {
    for (int round = 0; round < ROUNDS; round++) {
        visit(cali_begin_region, cali_end_region, 2, 1);
        visit(cali_begin_phase, cali_end_phase, 3, 2);
        visit(cali_begin_comm_region, cali_end_comm_region, 4, 4);
        visit(ranktap_begin_loop, end_loop, 5, 8);
    }
}

static void visit_varied(int region, int round) {
    char name[16];
    snprintf(name, sizeof name, "%d", region);

    cali_begin_comm_region(name);
    for (int i = 0; i < (region + round) % 4; i++)
        message(round);
    for (int i = 0; i < round % 3; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    cali_end_comm_region(name);
}

static void varied(void) {
    for (int round = 1; round <= ROUNDS; round++) {
        cali_begin_comm_region("outer");
        for (int region = 0; region < VARIED_REGIONS; region++)
            visit_varied(region, round);
        cali_end_comm_region("outer");

        message(8);
        visit_varied(0, round);
    }
}

/* In the main thread's Nth stay, from 1, each message has N bytes. */
static void *repeat(void *unused) {
    for (int stay = 1; stay <= STAYS; stay++) {
        pthread_barrier_wait(&turn);
        for (int i = 0; i < 2 * REPEATS; i++) {
            /* Each of the two is the first to find the main thread moved, in some stays. */
            if ((i < REPEATS) == (stay > STAYS / 2))
                message(stay);
            else
                visit(cali_begin_region, cali_end_region, 1, stay);
        }
        pthread_barrier_wait(&turn);
    }
    return unused;
}

static void worker(void) {
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    if (pthread_create(&thread, NULL, repeat, NULL) != 0)
        abort();
    for (int stay = 1; stay <= STAYS; stay++) {
        CALI_MARK_BEGIN(stay % 2 ? "odd" : "even");
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        CALI_MARK_END(stay % 2 ? "odd" : "even");
    }
    pthread_join(thread, NULL);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function's type. */
static void operate(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    if (call == LATE_CALL)
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}

static void *reduce(void *unused) {
    MPI_Op operation;
    int in = 0, inout = 0;
    MPI_Op_create(operate, 1, &operation);
    for (call = 1; call <= LATE_CALL; call++)
        MPI_Reduce_local(&in, &inout, 1, MPI_INT, operation);
    MPI_Op_free(&operation);
    return unused;
}

static void late(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, reduce, NULL) != 0)
        abort();
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    if (strcmp(argv[1], "kinds") == 0)
        kinds();
    else if (strcmp(argv[1], "varied") == 0)
        varied();
    else if (strcmp(argv[1], "worker") == 0)
        worker();
    else
        late();
    return MPI_Finalize();
}
