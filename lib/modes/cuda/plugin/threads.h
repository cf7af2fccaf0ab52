/* The threads that CUPTI starts for itself. */
#pragma once

/* Names them as CUDA's helpers from now on. They would otherwise have the program's name, and a
 * rank that is bound to one core would be said to have too many. */
void threads_name_cuptis(void);
