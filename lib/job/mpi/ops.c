/* The one way in which lib/job/core and lib/job/session reach the layers above them. */
#include "job/core/job.h"
#include "job/mpi/binding.h"
#include "job/mpi/exchange.h"
#include "job/mpi/imports.h"
#include "job/mpi/redirect.h"
#include "job/mpi/startup.h"
#include "job/mpi/team.h"
#include "job/session/lifecycle.h"

const struct job_ops job_ops = {
    .configure = lifecycle_configure,
    .notice_channel = binding_notice_channel,
    .redirect_fortran_imports = redirect_fortran_imports,
    .mpi_init_expected = mpi_init_expected,
    .mpi_has_run = startup_mpi_has_run,
    .meet = exchange_begin_merge,
    .leads = exchange_leads,
    .gather = exchange_gather,
    .spread = exchange_spread,
    .share = exchange_share,
    .team = &team_of_all_ranks,
};
