#include "os/launcher.h"

#include "base/compiler.h"

#include <stdlib.h>

/* One launcher often runs inside another, as mpiexec does in a Slurm job. The inner ones come
 * first. */
static const struct {
    const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PALS_RANKID", NULL},
    {"PMIX_RANK", NULL},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

/* False unless the variable holds a number up to `most`. */
static bool read_number(const char *variable, uint32_t most, uint32_t *number) {
    const char *text = variable ? getenv(variable) : NULL;
    char *end;
    unsigned long value = text ? strtoul(text, &end, 10) : 0;
    if (!text || end == text || value > most)
        return false;

    *number = (uint32_t)value;
    return true;
}

bool launcher_rank(uint32_t *rank, uint32_t *size, uint32_t most_ranks) {
    bool knows_rank = false;
    *rank = 0;
    *size = 1;

    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        uint32_t own, all;
        if (!read_number(launchers[i].rank, most_ranks - 1, &own) || (knows_rank && own != *rank))
            continue;

        /* Flux and Slurm set PMIx's variable beside their own, and only they tell the size. */
        if (!launchers[i].size) {
            knows_rank = true;
            *rank = own;
        } else if (read_number(launchers[i].size, most_ranks, &all) && own < all) {
            *rank = own;
            *size = all;
            return true;
        }
    }

    if (knows_rank && (!read_number("PALS_LOCAL_SIZE", most_ranks, size) || *size <= *rank))
        *size = *rank + 1;
    return !knows_rank;
}
