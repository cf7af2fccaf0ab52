#include "tools/replay/smpi/world.h"

#include "base/file.h"

#include <errno.h>
#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/mailbox.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct world world;

_Noreturn void world_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(world.outcome->error.text, sizeof world.outcome->error.text, format, arguments);
    va_end(arguments);
    _exit(1);
}

void *world_allocate(size_t count, size_t item_bytes) {
    void *memory = calloc(count ? count : 1, item_bytes);
    if (!memory)
        world_fail("out of memory");
    return memory;
}

void world_load(void (*load)(const char *path), const struct text *xml) {
    int file = xml->failed ? -1 : memfd_create("xml", 0);
    if (file < 0 || !file_write_text(file, xml))
        world_fail("cannot write SimGrid's input: %s", strerror(errno));

    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    load(path);
    close(file);
}

double world_bytes(const struct job *job, double traced_bytes) {
    return round(whatif_bytes(&job->whatif, traced_bytes) * world.scenario->size_factor);
}

struct element world_element(double largest_bytes) {
    /* Leaves room for rounding each rank's block up. */
    const double most_elements = INT_MAX - (1 << 24);
    struct element element = {MPI_BYTE, 1};
    if (largest_bytes > most_elements) {
        element.type = MPI_C_LONG_DOUBLE_COMPLEX;
        MPI_Type_size(element.type, &element.bytes);
    }

    if (largest_bytes > most_elements * element.bytes)
        world_fail("one call moves %.0f GB on a rank, and the limit is %.0f GB",
                   largest_bytes / 1e9, floor(most_elements * element.bytes / 1e9));
    return element;
}

const char *world_add_instance(uint32_t size) {
    static uint32_t instances;
    enum { NAME_BYTES = 16 };
    char *name = world_allocate(NAME_BYTES, 1);

    snprintf(name, NAME_BYTES, "%u", instances++);
    SMPI_app_instance_register(name, NULL, (int)size);
    return name;
}

void world_start_actor(xbt_main_func_t run, sg_host_t host, uint32_t number) {
    char word[16];
    snprintf(word, sizeof word, "%u", number);
    sg_actor_create(word, host, run, 1, (char *[]){word, NULL});
}

uint32_t world_actor_number(int argc, char **argv) {
    return (uint32_t)strtoul(argv[argc - 1], NULL, 10);
}

/* SMPI sorts eager messages into a mailbox of their own, under a lock, which is a quarter of a
 * replay's time. If all are eager, the main mailbox can take them as they come. */
void world_open_mailbox(void) {
    char name[32];
    snprintf(name, sizeof name, "SMPI-%ld", (long)sg_actor_self_get_pid());
    if (world.all_eager)
        sg_mailbox_set_receiver(name);
}
