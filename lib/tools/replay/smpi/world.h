/* What the simulated ranks share. They are coroutines of one thread, so nothing needs a lock, and
 * the process ends with the simulation, so nothing is freed. */
#pragma once

#include "tools/replay/workload.h"

#define SMPI_NO_OVERRIDE_MALLOC
#include <simgrid/host.h>
#include <smpi/smpi.h>

struct world {
    const struct workload *workload;
    const struct scenario *scenario;
    struct outcome *outcome;
    sg_host_t *hosts; /* For the ranks of all jobs. */
    char *buffer;     /* Addresses only: in a replay, SMPI copies no data. */
    bool all_eager;   /* No message waits for its receive. */
};

extern struct world world;

/* Ends the simulation with this error. */
_Noreturn void world_fail(const char *format, ...) PRINTF_LIKE(1, 2);
/* Zeroed; never NULL. */
void *world_allocate(size_t count, size_t item_bytes);
/* Hands the text to a function of SimGrid that wants a file. */
void world_load(void (*load)(const char *path), const struct text *xml);
/* A size of the trace, after the what-ifs. */
double world_bytes(const struct job *job, double traced_bytes);

/* MPI counts are ints, so large sizes go in wider elements. */
struct element {
    MPI_Datatype type;
    int bytes;
};

struct element world_element(double largest_bytes);

/* Registers an MPI world of that many actors with SMPI, and returns its name. */
const char *world_add_instance(uint32_t size);
/* `run` gets the number back from world_actor_number. Other actors may run meanwhile. */
void world_start_actor(xbt_main_func_t run, sg_host_t host, uint32_t number);
uint32_t world_actor_number(int argc, char **argv);
/* Each actor that calls MPI calls this first. */
void world_open_mailbox(void);
