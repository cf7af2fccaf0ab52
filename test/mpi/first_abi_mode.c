/* A plug-in as release 0.1.0 built it: its descriptor ends at mpi_start. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

struct first_option {
    const char *name;
    int type;
    const char *default_value, *help;
};

struct first_host {
    const char *(*option)(const void *channel, const char *name);
    _Bool (*enabled)(const void *channel, const char *name);
};

static const struct first_option options[] = {{"first", 0, NULL, "An old mode"}, {0}};

static _Bool first_open(const struct first_host *host, void *channel, void **state) {
    (void)state;
    return host->enabled(channel, "first");
}

static void first_mpi_start(void *state, void *channel, _Bool done) {
    (void)state, (void)channel;
    fprintf(stderr, "mpi_start %d\n", done);
}

struct first_mode {
    unsigned abi;
    const char *name, *help;
    const struct first_option *options;
    _Bool (*open)(const struct first_host *, void *, void **);
    void (*other_hooks[9])(void);
    void (*mpi_start)(void *, void *, _Bool);
};

/* What follows the descriptor in memory must not be taken for hooks. */
__attribute__((used, aligned(8))) static const struct {
    struct first_mode mode;
    void (*beyond[4])(void);
} memory = {{1, "first", "", options, first_open, {NULL}, first_mpi_start},
            {abort, abort, abort, abort}};

_Static_assert(sizeof(struct first_mode) == 120, "as the symbol's size below");
__asm__(".globl ranktap_mode; .type ranktap_mode, %object; .set ranktap_mode, memory;"
        ".size ranktap_mode, 120");
