/* Tells a user who asked for a profile that the process has ended with nothing to record. */
#pragma once

/* As the library is loaded, if there is a config. Many programs close stderr in an exit handler, so
 * the explanation has to come before those. */
void idle_exit_prepare(void);
/* These two speak if the process has recorded nothing. The second is for _exit, and is safe in a
 * signal handler. */
void idle_exit_explain(void);
void idle_exit_explain_suddenly(void);
