// Known launches and bytes on a real GPU. Without one its calls fail, and it ends with status 77.
#include <caliper/cali.h>
#include <vector>

__global__ void scale(float *values, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        values[i] *= 2;
}

extern "C" __global__ void f(float *values) { values[0] = 0; }

int main() {
    const int count = 1000000;
    std::vector<float> host(count, 1);
    float *device = nullptr;
    bool has_gpu = cudaMalloc(&device, count * sizeof(float)) == cudaSuccess;
    CALI_MARK_BEGIN("upload");
    cudaMemcpy(device, host.data(), 4000000, cudaMemcpyHostToDevice);
    cudaMemcpy(device, has_gpu ? device + 1000 : nullptr, 1000, cudaMemcpyDeviceToDevice);
    CALI_MARK_END("upload");
    CALI_MARK_BEGIN("solve");
    for (int i = 0; i < 3; i++)
        scale<<<1, 256>>>(device, count);
    CALI_MARK_BEGIN("download");
    cudaMemcpy(host.data(), device, 2000000, cudaMemcpyDeviceToHost);
    CALI_MARK_END("download");
    cudaDeviceSynchronize();
    scale<<<1, 256>>>(device, count);
    f<<<1, 1>>>(device);
    CALI_MARK_END("solve");
    return !has_gpu ? 77 : host[0] != 8;
}
