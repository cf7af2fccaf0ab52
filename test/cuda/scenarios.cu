// Ways in which programs use a real GPU. The argument names one. Any failed CUDA call ends the job.
#include <caliper/cali.h>
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call) check((call), #call)

static void check(cudaError_t error, const char *call) {
    if (error != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
        exit(1);
    }
}

extern "C" __global__ void empty() {}

// By the GPU's own clock, so that its true time is known.
extern "C" __global__ void spin(unsigned long long microseconds) {
    unsigned long long began, now;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(began));
    do
        asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
    while (now - began < 1000 * microseconds);
}

extern "C" __global__ void serve(volatile int *stop) {
    while (!*stop)
        continue;
}

extern "C" __global__ void store(int *address) { *address = 1; }

static cudaStream_t new_stream() {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void launch(const char *region, int count) {
    CALI_MARK_BEGIN(region);
    for (int i = 0; i < count; i++)
        empty<<<1, 1>>>();
    CHECK(cudaGetLastError());
    CALI_MARK_END(region);
}

// 100 ms in one stream, and then 100 ms in each of two at once.
static void streams() {
    cudaStream_t first = new_stream(), second = new_stream();

    CALI_MARK_BEGIN("alone");
    for (int i = 0; i < 5; i++)
        spin<<<1, 1, 0, first>>>(20000);
    CHECK(cudaDeviceSynchronize());
    CALI_MARK_END("alone");

    CALI_MARK_BEGIN("together");
    spin<<<1, 1, 0, first>>>(100000);
    spin<<<1, 1, 0, second>>>(100000);
    CALI_MARK_END("together");
}

static void capture_and_replay(bool flushes) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    char *host, *device;
    CHECK(cudaMallocHost(&host, 1000));
    CHECK(cudaMalloc(&device, 1000));
    launch("before", 1);

    CALI_MARK_BEGIN("capture");
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(device, host, 1000, cudaMemcpyHostToDevice, stream));
    for (int i = 0; i < 10; i++)
        empty<<<1, 1, 0, stream>>>();
    if (flushes) {
        cali_flush(0);
        std::this_thread::sleep_for(std::chrono::milliseconds(600)); // For the regular flushes.
    }
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&runnable, graph, 0));
    CALI_MARK_END("capture");

    CALI_MARK_BEGIN("replay");
    for (int i = 0; i < 20; i++)
        CHECK(cudaGraphLaunch(runnable, stream));
    CALI_MARK_END("replay");
}

static __device__ char constants[500];

static void copies() {
    static char host[1 << 20];
    char *device, *other;
    CHECK(cudaMalloc(&device, sizeof host));
    CHECK(cudaMalloc(&other, sizeof host));

    CALI_MARK_BEGIN("rows");
    CHECK(cudaMemcpy2D(device, 1024, host, 512, 100, 30, cudaMemcpyHostToDevice));
    CALI_MARK_END("rows");

    CALI_MARK_BEGIN("symbol");
    CHECK(cudaMemcpyToSymbol(constants, host, sizeof constants));
    CALI_MARK_END("symbol");

    CALI_MARK_BEGIN("default");
    CHECK(cudaMemcpy(host, device, sizeof host, cudaMemcpyDefault));
    CHECK(cudaMemcpy(other, device, 700, cudaMemcpyDefault));
    CHECK(cudaMemset(other, 0, 900));
    CALI_MARK_END("default");
}

static void threads() {
    std::vector<std::thread> workers;
    for (int i = 0; i < 4; i++)
        workers.emplace_back(launch, "task", 5000);
    for (std::thread &worker : workers)
        worker.join();
}

static void reset() {
    launch("before", 10);
    CHECK(cudaDeviceReset());
    launch("after", 20);
    CHECK(cudaDeviceReset());
}

static void child() {
    launch("before", 10);
    if (system("true") != 0)
        exit(1);
    launch("after", 20);
}

// Many more calls follow the kernel's launch before it ends.
static void overtaken() {
    launch("before", 1);
    CALI_MARK_BEGIN("long");
    spin<<<1, 1, 0, new_stream()>>>(3000000);
    CALI_MARK_END("long");
    launch("short", 400000);
}

// The first kernel's record cannot be finished while the others fill their buffers.
static int *stop_serving;

static void persistent() {
    CHECK(cudaMallocHost(&stop_serving, sizeof *stop_serving));
    *stop_serving = 0;
    launch("before", 10);
    serve<<<1, 1, 0, new_stream()>>>(stop_serving);
    launch("after", 20);
}

static void fault() {
    launch("before", 10);
    store<<<1, 1>>>(nullptr);
    if (cudaDeviceSynchronize() != cudaErrorIllegalAddress)
        exit(1);
}

static void leave() {
    launch("before", 10);
    exit(0);
}

static void killed() {
    launch("before", 10);
    CHECK(cudaDeviceSynchronize());
    std::this_thread::sleep_for(std::chrono::seconds(2));
    abort();
}

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> scenarios = {
        {"streams", streams},
        {"graph", [] { capture_and_replay(false); }},
        {"flush_in_capture", [] { capture_and_replay(true); }},
        {"copies", copies},
        {"threads", threads},
        {"flood", [] { launch("flood", 500000); }},
        {"overtaken", overtaken},
        {"reset", reset},
        {"child", child},
        {"persistent", persistent},
        {"fault", fault},
        {"leave", leave},
        {"killed", killed},
        {"early", [] { launch("after", 20); }},
    };

    // Programs often choose their GPU before MPI_Init.
    if (strcmp(argv[1], "early") == 0) {
        CHECK(cudaSetDevice(0));
        empty<<<1, 1>>>();
    }

    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    scenarios.at(argv[1])();
    MPI_Finalize();

    if (stop_serving)
        *stop_serving = 1;
}
