#include "naming.h"

#include "cali/cali.h"
#include "measure.h"

#include <stdio.h>

/* The lists grow with the ranks until they hold all the addresses at which the program runs. */
enum { ADDRESSES_ON_A_RANK = 1000, ADDRESSES_IN_ALL = 50000, MODULES = 10 };

static struct profile *make_list(uint32_t first, uint32_t count, bool has_names) {
    struct profile *list = profile_new();
    require(list, "out of memory");

    for (uint32_t i = first; i < first + count; i++) {
        char text[160];
        uint32_t address = i % ADDRESSES_IN_ALL;
        snprintf(text, sizeof text, "%040u /opt/solver/lib/libsolver.so", address % MODULES);
        uint32_t row = profile_table(list, text);

        snprintf(text, sizeof text, "%x", 0x10000 + 7 * address);
        row = profile_node(list, row, "", text);
        snprintf(text, sizeof text,
                 "Solver::Grid::update_%u(double*, int)\t/src/solver/grid.cc:%u\n", address / 50,
                 address);
        if (has_names)
            profile_node(list, row, "", text);
    }

    return list;
}

/* Frees both. */
static double transfer_seconds(struct profile *into, struct profile *from) {
    struct text message = {0};
    struct error error;
    double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    profile_finish(from);
    cali_write_bare(from, &message);
    require(into && cali_merge(into, message.bytes, message.length, &error), "naming failed");
    double seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start;

    text_free(&message);
    profile_free(into);
    profile_free(from);
    return seconds;
}

double naming_seconds(uint32_t ranks) {
    uint32_t held = ADDRESSES_ON_A_RANK;
    double seconds = 0;
    for (uint32_t step = 1; step < ranks; step *= 2) {
        seconds += transfer_seconds(make_list(0, held, false), make_list(held, held, false));
        held = 2 * held < ADDRESSES_IN_ALL ? 2 * held : ADDRESSES_IN_ALL;
    }

    /* Ranks pass the answer on as it is, and read it afterwards. */
    return seconds + transfer_seconds(profile_new(), make_list(0, held, true));
}
