// An unannotated program with a costly way of using the GPU. Usage: habits HABIT STEPS [fixed]
// It prints the seconds that its steps took. Without a GPU its calls fail, and it goes on.
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

enum { VALUES = 1000 };

static float *values;
static bool is_fixed;
static int rank;

__global__ void add_one(float *value) { *value += 1; }

__global__ void spin(long long cycles) {
    for (long long began = clock64(); clock64() - began < cycles;)
        continue;
}

static cudaGraphExec_t record_launches() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;

    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < VALUES; i++)
        add_one<<<1, 1, 0, stream>>>(values + i);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&runnable, graph, 0);
    return runnable;
}

__attribute__((noinline)) void launch_each() {
    if (is_fixed) {
        static cudaGraphExec_t graph = record_launches();
        cudaGraphLaunch(graph, 0);
        return;
    }

    for (int i = 0; i < VALUES; i++)
        add_one<<<1, 1>>>(values + i); // launches
}

__attribute__((noinline)) void copy_each() {
    static float host[VALUES];
    int count = is_fixed ? VALUES : 1;
    for (int i = 0; i < VALUES; i += count)
        cudaMemcpy(values + i, host + i, count * sizeof *host, cudaMemcpyHostToDevice); // copies
}

__attribute__((noinline)) void use_temporaries() {
    for (int i = 0; i < 20; i++) {
        float *temporary = values;
        if (!is_fixed)
            cudaMalloc(&temporary, 64 << 20);
        add_one<<<1, 1>>>(temporary);
        if (!is_fixed)
            cudaFree(temporary);
    }
}

// About 5 ms on the last rank.
__attribute__((noinline)) void advance() {
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    spin<<<1, 1>>>(rank == ranks - 1 ? 10000000 : 1000);
    if (cudaDeviceSynchronize() != cudaSuccess) // waits
        abort();
}

// Kernels of 20 us. The queue fills, so the time is spent in launching all the same.
__attribute__((noinline)) void keep_busy() {
    for (int i = 0; i < VALUES / 4; i++)
        spin<<<1, 1>>>(40000);
}

__attribute__((noinline)) void check_errors() {
    for (int i = 0; i < VALUES; i++)
        cudaGetLastError();
}

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> habits = {
        {"launches", launch_each}, {"copies", copy_each}, {"allocation", use_temporaries},
        {"uneven", advance},       {"busy", keep_busy},   {"calls", check_errors},
    };

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    void (*step)() = habits.at(argv[1]);
    is_fixed = argc > 3;
    cudaMalloc(&values, VALUES * sizeof *values);

    double began = MPI_Wtime();
    for (int left = atoi(argv[2]); left > 0; left--) {
        step();
        MPI_Barrier(MPI_COMM_WORLD);
    }

    cudaDeviceSynchronize();
    if (rank == 0)
        printf("%f\n", MPI_Wtime() - began);
    MPI_Finalize();
}
