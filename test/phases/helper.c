/* Marks an NVTX range, and has no MPI. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

int main(void) {
    printf("%d\n", nvtxRangePushA("helping"));
    nvtxRangePop();
    return 0;
}
