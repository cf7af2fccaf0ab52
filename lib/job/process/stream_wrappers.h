/* Follows the program when it redirects its standard output or error on purpose, with dup2 or
 * freopen, so that our reports and messages go there too. */
#pragma once

/* Notes both streams as they are now. */
void stream_wrappers_note_both(void);
/* In a forked child. */
void stream_wrappers_note_fork(void);
/* From now on, `replaced` hears of each descriptor that those functions have given another file, or
 * of -1. It may run in a signal handler, or in a child. There is one listener. */
void stream_wrappers_listen(void (*replaced)(int descriptor));
