/* Bytes of I/O in reports. */
#include "tools/report/findings/diagnosis.h"
#include "tools/report/mode.h"

static const double NOTABLE_BYTES = 1e6;

static double bytes_of_slowest_rank(const struct diagnosis *diagnosis,
                                    const struct finding *finding) {
    static const char *const metrics[] = {"io.read", "io.written"};
    double bytes = 0;

    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        uint32_t metric = profile_find_metric(diagnosis->profile, metrics[i]);
        struct spread moved = summary_measured(diagnosis->summary, finding->node, metric);
        if (moved.ranks && moved.max_rank == finding->slowest_rank)
            bytes += (double)moved.max;
    }

    return bytes;
}

/* Reading and writing outside MPI is not timed, so it looks like computing. */
static void mention_files(struct diagnosis *diagnosis) {
    for (uint32_t i = 0; i < diagnosis->findings->all.count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        if (!finding_is_uneven_work(finding))
            continue;

        double bytes = bytes_of_slowest_rank(diagnosis, finding);
        if (bytes >= NOTABLE_BYTES)
            evidence_add(finding, " That includes reading or writing {bytes}.", bytes);
    }
}

const struct report_mode io_report = {
    .name = "io",
    .find = {[STAGE_DETAILS] = mention_files},
};
