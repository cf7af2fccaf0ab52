/* Programs to trace: scenes SCENE[,SCENE]... [COUNT]. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, count, out[16], in[16];

static void pass_on(MPI_Comm comm, int ints) {
    MPI_Request request;
    int own, all;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &all);
    MPI_Isend(out, ints, MPI_INT, (own + 1) % all, 0, comm, &request);
    MPI_Recv(in, 16, MPI_INT, (own + all - 1) % all, 0, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void ring(void) {
    CALI_MARK_LOOP_BEGIN(loop, "steps");
    for (int i = 0; i < count; i++) {
        CALI_MARK_ITERATION_BEGIN(loop, i);
        CALI_MARK_BEGIN("halo");
        pass_on(WORLD, 4);
        CALI_MARK_END("halo");
        CALI_MARK_ITERATION_END(loop);
    }
    CALI_MARK_LOOP_END(loop);
}

/* The time outside any namespace: SHIFT is this one's, in seconds. */
static int64_t true_ns(void) {
    struct timespec now;
    const char *shift = getenv("SHIFT");
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec - (shift ? strtol(shift, NULL, 10) : 0)) * 1000000000 + now.tv_nsec;
}

/* Each iteration's number is the true time just before it. */
static void stamps(void) {
    CALI_MARK_LOOP_BEGIN(loop, "stamps");
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < 3; j++) {
            CALI_MARK_ITERATION_BEGIN(loop, true_ns());
            CALI_MARK_ITERATION_END(loop);
        }
        pass_on(WORLD, 1);
        usleep(30000);
    }
    CALI_MARK_LOOP_END(loop);
}

static void polling(void) {
    MPI_Request request;
    int flag;
    MPI_Irecv(in, 1, MPI_INT, rank, 0, WORLD, &request);
    for (int i = 0; i < count; i++) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    CALI_MARK_BEGIN("working");
    for (int i = 0; i < 5; i++) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        usleep(1000);
    }
    CALI_MARK_END("working");
    MPI_Send(out, 1, MPI_INT, rank, 0, WORLD);
    for (flag = 0; !flag;)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

/* Communicators with the same members and tags, whose messages are received in the other order. */
static void twins(void) {
    enum { TWINS = 6 };
    MPI_Comm comms[TWINS], alone;
    MPI_Request requests[TWINS];
    MPI_Group group;
    MPI_Comm_dup(WORLD, &comms[0]);
    MPI_Comm_free(&comms[0]);
    if (rank == 1) { /* The ranks then have different handles, and have made different numbers. */
        MPI_Comm_dup(MPI_COMM_SELF, &alone);
        pass_on(alone, 1);
    }
    MPI_Comm_dup(WORLD, &comms[0]);
    MPI_Comm_dup(WORLD, &comms[1]);
    MPI_Comm_idup(comms[rank], &comms[2 + rank], &requests[0]);
    MPI_Comm_idup(comms[!rank], &comms[2 + !rank], &requests[1]);
    for (int i = 0; i < 2; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Comm_split(WORLD, 0, 0, &comms[4]);
    MPI_Comm_group(WORLD, &group);
    MPI_Comm_create_group(WORLD, group, 3, &comms[5]);
    for (int i = 0; i < TWINS; i++)
        MPI_Isend(out, i + 1, MPI_INT, !rank, 0, comms[i], &requests[i]);
    for (int i = TWINS; i-- > 0;)
        MPI_Recv(in, 16, MPI_INT, !rank, 0, comms[i], MPI_STATUS_IGNORE);
    for (int i = 0; i < TWINS; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    pass_on(MPI_COMM_SELF, 1);
}

/* Needs no other rank, so it is quick on a busy machine. Prints its peak memory. */
static void flood(void) {
    struct rusage usage;
    CALI_MARK_BEGIN("flood");
    for (int i = 0; i < count; i++)
        pass_on(MPI_COMM_SELF, 1);
    CALI_MARK_END("flood");
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

/* MPI may give all these sends one handle; and one call has more events than a buffer holds. */
static void burst(void) {
    MPI_Request *requests = calloc(2 * (size_t)count, sizeof(MPI_Request));
    MPI_Status *statuses = calloc(2 * (size_t)count, sizeof *statuses);
    for (int i = 0; i < count; i++) {
        MPI_Irecv(NULL, 0, MPI_INT, rank, 0, WORLD, requests + i);
        MPI_Isend(NULL, 0, MPI_INT, rank, 0, WORLD, requests + count + i);
    }
    MPI_Waitall(2 * count, requests, statuses);
    free(requests);
    free(statuses);
}

static void forking(void) {
    flood();
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        exit(0);
    waitpid(child, NULL, 0);
    ring();
}

static pthread_barrier_t started;

static void *work_briefly(void *unused) {
    CALI_MARK_BEGIN("brief");
    CALI_MARK_END("brief");
    return unused;
}

static void *work_for_ever(void *unused) {
    CALI_MARK_BEGIN("endless");
    pthread_barrier_wait(&started);
    for (int i = 0; i < 100000000; i++)
        work_briefly(unused);
    return unused;
}

static void threads(void) {
    pthread_t thread;
    for (int i = 0; i < count; i++) {
        pthread_create(&thread, NULL, work_briefly, NULL);
        pthread_join(thread, NULL);
    }
}

static void restless(void) {
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, work_for_ever, NULL);
    pthread_barrier_wait(&started);
}

static void pausing(void) {
    CALI_MARK_BEGIN("before");
    MPI_Pcontrol(0);
    CALI_MARK_END("before");
    pass_on(WORLD, 1);
    CALI_MARK_BEGIN("after");
    MPI_Pcontrol(1);
    pass_on(WORLD, 2);
    CALI_MARK_END("after");
}

static void managed(void) {
    cali_ConfigManager manager;
    MPI_Comm earlier;
    MPI_Comm_dup(WORLD, &earlier);
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, "trace(output=trace,trace.buffer=1)");
    cali_ConfigManager_start(&manager);
    pass_on(earlier, 1);
    flood();
    cali_ConfigManager_flush(&manager);
    pass_on(WORLD, 1);
    cali_ConfigManager_flush(&manager);
    cali_ConfigManager_delete(&manager);
}

static void __attribute__((noinline)) spin(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"ring", ring},       {"stamps", stamps},     {"polling", polling},
                  {"twins", twins},     {"flood", flood},       {"forking", forking},
                  {"threads", threads}, {"restless", restless}, {"pausing", pausing},
                  {"managed", managed}, {"spin", spin},         {"burst", burst}};
    int provided;
    if (argc < 2)
        return 2;
    count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    CALI_MARK_BEGIN("main");
    for (int i = 0; strcmp(argv[1], "early") == 0 && i < count; i++)
        work_briefly(NULL);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strstr(argv[1], scenes[i].name))
            scenes[i].play();
    }
    MPI_Finalize();
    CALI_MARK_END("main");
    return 0;
}
