/* The cost of a mode's frames and rows, as ratios to a region's. The program loads itself as a
 * plug-in, so it is built as mode_frames.so too. */
#include "batches.h"

#include <caliper/cali.h>
#include <dlfcn.h>
#include <ranktap/mode.h>
#include <stdio.h>

enum { ROUNDS = 600 };

const struct ranktap_host *bench_host;
uint32_t bench_metric;

static bool open_mode(const struct ranktap_host *host, struct ranktap_channel *channel,
                      void **state) {
    (void)state;
    bench_host = host;
    bench_metric = host->metric(channel, "bytes", "bytes", RANKTAP_KEEP_SUM);
    return true;
}

static const struct ranktap_option options[] = {{"mode_frames", RANKTAP_BOOL, NULL, ""}, {0}};
const struct ranktap_mode ranktap_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "mode_frames", .options = options, .open = open_mode};

static const struct ranktap_host *host;
static uint32_t type, metric;

static void region(void) {
    cali_begin_region("kernel");
    cali_end_region("kernel");
}

static void typed_frame(void) {
    if (host->enter(type))
        host->leave(type);
}

static void named_frame(void) {
    if (host->begin_frame("library", "named"))
        host->end_frame("library");
}

static void row(void) { host->add_to_row("files", 3, "output.dat", metric, 8); }

static void print_ratio(const char *label, void (*step)(void)) {
    struct step_times best = compare_batches(step, region, ROUNDS);
    printf("  %-36s %7.1f ns %5.2f\n", label, best.with_ns, best.with_ns / best.without_ns);
}

int main(int argc, char **argv) {
    cali_begin_region("step");
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (!plugin) {
        fputs("Usage: CALI_CONFIG='spot(mode_frames)' mode_frames PLUGIN\n", stderr);
        return 1;
    }

    host = *(const struct ranktap_host **)dlsym(plugin, "bench_host");
    metric = *(uint32_t *)dlsym(plugin, "bench_metric");
    puts("A mode's recording, and its ratio to a region (target for enter and leave: 1.00)");

    type = host->frame_type("library", "typed", RANKTAP_LIBRARY_CALL);
    print_ratio("enter and leave", typed_frame);
    type = host->frame_type("phases", "typed", RANKTAP_PHASE);
    print_ratio("the same, for a phase", typed_frame);
    print_ratio("begin_frame and end_frame", named_frame);
    print_ratio("add_to_row", row);

    cali_end_region("step");
    return 0;
}
