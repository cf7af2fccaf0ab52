/* A mode that reports GPU work as CUPTI does: late, out of order, and a little overlapped. */
#include <ranktap/mode.h>
#include <time.h>

enum { KERNELS = 10000, SHUFFLE = 100 };

static const struct ranktap_host *host;
static uint64_t opened_ns;

static void settle(void *state) {
    (void)state;
    for (uint64_t i = 0; i < KERNELS; i++) {
        uint64_t start = opened_ns + 100 * (i / SHUFFLE * SHUFFLE + SHUFFLE - 1 - i % SHUFFLE);
        host->tell_device_work(
            &(struct ranktap_device_work){RANKTAP_KERNEL, "stencil", 0, 7, start, start + 105, 0});
    }
    host->tell_device_work(&(struct ranktap_device_work){RANKTAP_COPY, "memcpy HtoD", 1, 2,
                                                         opened_ns, opened_ns + 500, 64});
}

static bool open_mode(const struct ranktap_host *given, struct ranktap_channel *channel,
                      void **state) {
    struct timespec now;
    (void)state;
    clock_gettime(CLOCK_MONOTONIC, &now);
    opened_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    host = given;
    host->before_flush(channel, settle);
    return true;
}

const struct ranktap_mode ranktap_mode = {
    .abi = RANKTAP_MODE_ABI,
    .name = "device",
    .options = (const struct ranktap_option[]){{"device", RANKTAP_BOOL, NULL, ""}, {0}},
    .open = open_mode};
