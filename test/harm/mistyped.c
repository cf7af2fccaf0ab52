/* mistyped SEED: begins and ends regions at random, with many ends that match nothing or something
 * far out. Prints how often each path should have been entered, by a plain list of open names. */
#include <caliper/cali.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 1500, NAMES = 40 };

int main(int argc, char **argv) {
    unsigned seed = (unsigned)strtoul(argv[argc - 1], NULL, 10);
    int open[STEPS], depth = 0;
    char name[16];

    for (int step = 0; step < STEPS; step++) {
        open[depth++] = rand_r(&seed) % NAMES;
        snprintf(name, sizeof name, "%d", open[depth - 1]);
        cali_begin_region(name);
        for (int i = 0; i < depth; i++)
            printf("%d%c", open[i], i + 1 < depth ? ' ' : '\n');

        int ended = rand_r(&seed) % (20 * NAMES), found = depth;
        snprintf(name, sizeof name, "%d", ended);
        cali_end_region(name);
        while (found-- > 0 && open[found] != ended) {
        }
        if (found >= 0)
            depth = found;
    }
    return 0;
}
