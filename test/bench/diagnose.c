/* What `diagnose` costs.
 *
 * `run SECONDS` spins on the clock, 20 frames deep, and prints the percentage of the time that was
 * taken from it. That covers signals, the kernel's timers, and other threads on its core.
 * `name PLUGIN LIBRARY BUILD_ID` prints the seconds that the symbols plug-in takes to name
 * addresses that are spread evenly over the library's code. A real run's addresses lie closer, in
 * fewer source files. */
#include "base/clock.h"
#include "modes/sampling/symbols.h"

#include <dlfcn.h>
#include <elf.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DEPTH = 20, ADDRESSES = 1000 };

/* A shorter pause is the loop itself. A longer one is another program's turn on the core. */
enum { SHORTEST_PAUSE_NS = 500, LONGEST_PAUSE_NS = 500000 };

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static double paused_share(uint64_t run_ns) {
    uint64_t paused_ns = 0, own_ns = 0;
    for (uint64_t last = now_ns(), end = last + run_ns; last < end;) {
        uint64_t now = now_ns(), step_ns = now - last;
        if (step_ns < SHORTEST_PAUSE_NS)
            own_ns += step_ns;
        else if (step_ns < LONGEST_PAUSE_NS)
            paused_ns += step_ns;
        last = now;
    }

    return (double)paused_ns / (double)own_ns;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static double run_at_depth(int depth, uint64_t run_ns) {
    volatile double share = depth ? run_at_depth(depth - 1, run_ns) : paused_share(run_ns);
    return share;
}

static void time_run(uint64_t run_ns) {
    double lost[2];
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    double own = 100 * run_at_depth(DEPTH, run_ns);
    MPI_Gather(&own, 1, MPI_DOUBLE, lost, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.3f %.3f\n", lost[0], lost[1]);
    MPI_Finalize();
}

static bool find_code(const char *path, Elf64_Phdr *segment) {
    Elf64_Ehdr header;
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;

    bool found = false;
    if (fread(&header, sizeof header, 1, file) == 1 &&
        fseek(file, (long)header.e_phoff, SEEK_SET) == 0) {
        for (int i = 0; !found && i < header.e_phnum && fread(segment, sizeof *segment, 1, file);
             i++)
            found = segment->p_type == PT_LOAD && segment->p_flags & PF_X;
    }

    fclose(file);
    return found;
}

static int time_naming(const char *plugin_path, const char *library, const char *build_id) {
    Elf64_Phdr code;
    uint64_t start_ns = now_ns();
    void *loaded = dlopen(plugin_path, RTLD_NOW);
    const struct symbols_plugin *plugin = loaded ? dlsym(loaded, "ranktap_symbols") : NULL;
    if (!plugin || !find_code(library, &code))
        return EXIT_FAILURE;

    struct text frames = {0};
    for (uint64_t i = 0; i < ADDRESSES; i++) {
        if (!plugin->describe(library, build_id, code.p_vaddr + i * code.p_memsz / ADDRESSES,
                              &frames))
            return EXIT_FAILURE;
    }

    plugin->forget();
    printf("%.3f\n", (double)(now_ns() - start_ns) / NS_PER_SECOND);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    if (argc == 5 && strcmp(argv[1], "name") == 0)
        return time_naming(argv[2], argv[3], argv[4]);
    if (argc != 3)
        return EXIT_FAILURE;

    time_run(strtoull(argv[2], NULL, 10) * NS_PER_SECOND);
    return EXIT_SUCCESS;
}
