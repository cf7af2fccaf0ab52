/* cali.h: starting the environment's config, and saving it early. */
#include "job/api/api.h"

#include "job/core/job.h"
#include "job/session/lifecycle.h"
#include "job/session/output.h"
#include "job/session/rescue.h"

#include <caliper/cali.h>
#include <caliper/caliper-config.h>

void cali_init(void) {
    struct guard guard;
    if (!runtime_enter_soon(&guard))
        return;

    lifecycle_configure();
    runtime_leave(&guard);
}

/* Declared in cali-mpi.h, which brings mpi.h with it. */
EXPORT void cali_mpi_init(void);
void cali_mpi_init(void) { cali_init(); }

int cali_is_initialized(void) { return SHARED_LOAD(runtime_epoch) != EPOCH_UNCONFIGURED; }

const char *cali_caliper_version(void) { return CALIPER_VERSION; }

static bool writes_profile_file(const struct ranktap_channel *channel) {
    return channel_writes_profile(channel) && *text_string(&channel->output) == '/';
}

/* Text reports wait for the end: they are appended to, and would be there twice. */
static void write_files(void) {
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        if (!channel->automatic || !writes_profile_file(channel) || !output_flush(channel))
            continue;

        channel->flushed = false; /* The run goes on, so the file must be written again. */
        rescue_mark_start(channel);
    }
}

void cali_flush(int options) {
    static bool said;
    struct guard guard;
    uint32_t rank, size;

    if (options & CALI_FLUSH_CLEAR_BUFFERS)
        api_not_served(&said, "CALI_FLUSH_CLEAR_BUFFERS");

    if (!runtime_enter(&guard))
        return;

    lifecycle_configure();
    if (runtime.has_journal && runtime.phase == JOB_NONE && job_ops.mpi_init_expected()) {
        runtime_launcher_rank(&rank, &size);
        lifecycle_set_rank(rank, size);
    }

    if (runtime.size == 1) {
        write_files();
    } else { /* Other ranks may never call this, so there can be no merge. */
        runtime.journals_copied = true;
        rescue_now(JOURNAL_RUNNING);
    }

    runtime_leave(&guard);
}
