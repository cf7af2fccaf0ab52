#include "os/launcher.h"

#include "base/compiler.h"

#include <stdlib.h>

void launcher_rank(uint32_t *rank, uint32_t *size, uint32_t most_ranks) {
    static const char *const variables[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                               {"PMI_RANK", "PMI_SIZE"},
                                               {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

    *rank = 0;
    *size = 1;

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *rank_text = getenv(variables[i][0]), *size_text = getenv(variables[i][1]);
        unsigned long own = rank_text ? strtoul(rank_text, NULL, 10) : 0;
        unsigned long all = size_text ? strtoul(size_text, NULL, 10) : 0;
        if (rank_text && own < all && all <= most_ranks) {
            *rank = (uint32_t)own;
            *size = (uint32_t)all;
            return;
        }
    }
}
