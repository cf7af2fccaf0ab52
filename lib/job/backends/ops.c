/* The one way in which lib/job/core and lib/job/session reach the layers above them. */
#include "job/backends/backends.h"
#include "job/session/lifecycle.h"

static const struct job_ops *current(void) { return &backends_current()->ops; }

static void notice_channel(const struct ranktap_channel *opened) {
    current()->notice_channel(opened);
}

static void redirect_fortran_imports(void) { current()->redirect_fortran_imports(); }

static bool mpi_init_expected(void) { return current()->mpi_init_expected(); }

static bool mpi_has_run(void) { return current()->mpi_has_run(); }

static enum job_meeting meet(const struct ranktap_channel *channel) {
    return current()->meet(channel);
}

static bool leads(void) { return current()->leads(); }

static void gather(struct profile **profile) { current()->gather(profile); }

static void spread(struct profile **profile) { current()->spread(profile); }

static bool share(bool outcome) { return current()->share(outcome); }

static const struct tracer_participants *participants(void) { return current()->participants(); }

const struct job_ops job_ops = {
    .configure = lifecycle_configure,
    .notice_channel = notice_channel,
    .redirect_fortran_imports = redirect_fortran_imports,
    .mpi_init_expected = mpi_init_expected,
    .mpi_has_run = mpi_has_run,
    .meet = meet,
    .leads = leads,
    .gather = gather,
    .spread = spread,
    .share = share,
    .participants = participants,
};
