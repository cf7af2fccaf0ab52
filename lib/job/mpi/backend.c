/* What lib/job/backends knows of this copy of lib/job/mpi. */
#include "job/backends/backends.h"
#include "job/mpi/binding.h"
#include "job/mpi/exchange.h"
#include "job/mpi/imports.h"
#include "job/mpi/library.h"
#include "job/mpi/participants.h"
#include "job/mpi/redirect.h"
#include "job/mpi/startup.h"
#include "mpi_build.h"

static const struct tracer_participants *participants(void) { return &participants_all; }

const struct backend this_backend = {
    .name = BUILT_FOR_NAME,
#ifdef OPEN_MPI
    .launcher_variable = "OMPI_COMM_WORLD_RANK",
#else
    .launcher_variable = "MPI_LOCALNRANKS",
#endif
    .fit = library_fit,
    .load_mpi = library_load,
    .target_named = binding_target_named,
    .ops.notice_channel = binding_notice_channel,
    .ops.redirect_fortran_imports = redirect_fortran_imports,
    .ops.mpi_init_expected = mpi_init_expected,
    .ops.mpi_has_run = startup_mpi_has_run,
    .ops.meet = exchange_begin_merge,
    .ops.leads = exchange_leads,
    .ops.gather = exchange_gather,
    .ops.spread = exchange_spread,
    .ops.share = exchange_share,
    .ops.participants = participants,
};
