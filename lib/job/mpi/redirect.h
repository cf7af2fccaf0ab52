/* Leads to us the calls that the loader would send past us: those of MPI's Fortran bindings, and
 * those that go to another PMPI tool, or to MPI, first. */
#pragma once

/* As job_ops.redirect_fortran_imports. Call it again once more libraries have been loaded. */
void redirect_fortran_imports(void);
