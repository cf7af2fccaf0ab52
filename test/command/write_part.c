/* write_part OUTPUT RANK SIZE: writes the file that one rank would with
 * aggregate_across_ranks=false, with no need of MPI. Rank r spends r + 1 seconds in `main`. */
#include "base/file.h"
#include "cali/cali.h"
#include "profile/names.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    struct profile *profile = argc == 4 ? profile_new() : NULL;
    if (!profile)
        return 2;
    uint32_t rank = (uint32_t)strtoul(argv[2], NULL, 10);
    uint64_t ns = (rank + 1) * UINT64_C(1000000000);
    profile->size = (uint32_t)strtoul(argv[3], NULL, 10);
    profile->part = true;
    profile->run_id = profile->started_ns = 1;
    profile->ended_ns = 1 + ns;
    profile->output = profile_string(profile, argv[1]);
    profile_add_rank(profile, &(struct profile_rank){rank, "node", ns, 0});
    profile_add_value(profile, profile_node(profile, PROFILE_ROOT, "region", "main"),
                      profile_metric(profile, METRIC_TIME, "ns"), rank, ns);
    profile_add_pair(profile, &(struct profile_pair){rank, 0, 1, 8});
    profile_finish(profile);

    struct text name = {0}, content = {0};
    struct error error;
    name_add_part(&name, argv[1], argv[2]);
    cali_write(profile, &content);
    bool done = file_replace(text_string(&name), &content, &error);
    text_free(&name);
    text_free(&content);
    profile_free(profile);
    return !done;
}
