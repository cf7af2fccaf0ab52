/* The simulated ranks: each job is an instance of SMPI whose actors follow the plan. */
#pragma once

/* Creates the actors. The last rank to finish ends the process. */
void ranks_start(void);
/* If the simulation ends before that. */
_Noreturn void ranks_report_deadlock(void);
