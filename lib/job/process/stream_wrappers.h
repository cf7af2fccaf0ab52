/* Follows the program when it redirects its standard output or error on purpose, with dup2 or
 * freopen, so that our reports and messages go there too. */
#pragma once

/* Notes both streams as they are now. */
void stream_wrappers_note_both(void);
/* In a forked child. */
void stream_wrappers_note_fork(void);
