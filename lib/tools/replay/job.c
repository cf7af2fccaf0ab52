#include "tools/replay/job.h"

#include <stdlib.h>

const char *const omission_reasons[OMIT_REASONS] = {
    [OMIT_EDGE] = "partly outside the replayed time",
    [OMIT_UNMATCHED] = "its other end is not in the trace",
    [OMIT_BROKEN] = "not every member's part is in the trace",
    [OMIT_VOID] = "cancelled, or never completed",
    [OMIT_NEIGHBOURS] = "traces do not name the neighbours",
    [OMIT_ONE_SIDED] = "one-sided communication",
    [OMIT_FILE] = "file I/O",
    [OMIT_UNRECORDED] = "the trace does not say who took part",
};

void job_free(struct job *job) {
    free(job->instructions.items);
    free(job->programs);
    free(job->measured_ns);
    free(job->member_sets.items);
    free(job->member_set_of);
    free(job->omissions.items);
    whatif_free(&job->whatif);
    trace_free(&job->trace);
}
