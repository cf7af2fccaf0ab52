/* Follows the regions of LLVM's and Intel's runtimes, through OpenMP's interface for tools. */
#pragma once

/* Why the process has such a runtime that tells us nothing, or NULL. */
const char *ompt_reason_for_silence(void);
