/* Notices when MPI's errors stop being fatal. Until then no program outlives a failed operation. */
#pragma once

/* As MPI has started: the launcher may have chosen the first handler. */
void error_handlers_check_world(void);
