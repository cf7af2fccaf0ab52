/* Gives known work to double.c. The argument names a case. */
#include <caliper/cali.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int rank;

static void launch(const char *name, unsigned us, uintptr_t stream) {
    cudaLaunchKernel(name, (dim3){us, 1, 1}, (dim3){1, 1, 1}, NULL, 0, (cudaStream_t)stream);
}

/* The calls of known.cu. The last kernels are never waited for. */
static void known(void) {
    CALI_MARK_BEGIN("upload");
    cudaMemcpy(NULL, NULL, 4000000, cudaMemcpyHostToDevice);
    cudaMemcpy(NULL, NULL, 1000, cudaMemcpyDeviceToDevice);
    CALI_MARK_END("upload");
    CALI_MARK_BEGIN("solve");
    for (int i = 0; i < 3; i++)
        launch("_Z5scalePfi", 1000 * (rank + 1), 0);
    CALI_MARK_BEGIN("download");
    cudaMemcpy(NULL, NULL, 2000000, cudaMemcpyDeviceToHost);
    CALI_MARK_END("download");
    cudaDeviceSynchronize();
    launch("_Z5scalePfi", 1000 * (rank + 1), 0);
    launch("f", 500, 0);
    CALI_MARK_END("solve");
}

static void launch_many(const char *region, int count, unsigned us) {
    CALI_MARK_BEGIN(region);
    for (int i = 0; i < count; i++)
        launch("tiny", us, 0);
    CALI_MARK_END(region);
}

static void *work_on_thread(void *stream) {
    CALI_MARK_BEGIN("task");
    for (int i = 0; i < 1000; i++)
        launch("piece", 2, (uintptr_t)stream);
    cudaDeviceSynchronize();
    CALI_MARK_END("task");
    return NULL;
}

static void pack(void *in, void *out, int *count, MPI_Datatype *type) {
    (void)in, (void)out, (void)count, (void)type;
    launch("pack", 7, 0);
}

/* Work that comes by other ways than the main thread's launches. */
static void other_ways(void) {
    pthread_t threads[3];
    MPI_Op operation;
    CALI_MARK_BEGIN("library");
    cuLaunchKernel((CUfunction) "gemm<\"a,b\">", 300, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    cudaMemcpyPeer(NULL, 1, NULL, 0, 5000000000);
    cudaMemset(NULL, 0, 64);
    CALI_MARK_END("library");
    MPI_Op_create(pack, 1, &operation);
    MPI_Reduce_local(&(int){1}, &(int){2}, 1, MPI_INT, operation);
    for (uintptr_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work_on_thread, (void *)(i + 1));
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    if (strcmp(argv[1], "serial") == 0) {
        known();
        if (fork() == 0)
            exit(0);
        int status;
        wait(&status);
        return status != 0;
    }
    if (strcmp(argv[1], "main_leaves") == 0) {
        known();
        pthread_exit(NULL);
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "other_ways") == 0) {
        other_ways();
    } else if (strcmp(argv[1], "flood") == 0) {
        launch_many("flood", 700000, 1);
    } else if (strcmp(argv[1], "many") == 0) {
        launch_many("many", 50000, 1);
    } else if (strcmp(argv[1], "busy") == 0) {
        launch_many("busy", 50000, 30);
        usleep(1200000);
    } else if (strcmp(argv[1], "late") == 0) {
        launch_many("long", 1, 1);
        launch_many("short", 300000, 1);
    } else if (strcmp(argv[1], "capture") == 0) {
        known();
        cudaStreamBeginCapture(NULL, cudaStreamCaptureModeGlobal);
        cali_flush(0);
        cudaStreamEndCapture(NULL, NULL);
    } else {
        known();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "killed") == 0)
        raise(SIGKILL);
    return MPI_Finalize();
}
