/* The beginnings and ends of frames, from any thread in any state: before the config is read,
 * behind the epoch, or in a signal handler. What cannot be recorded safely is skipped, with a
 * warning. All of these preserve errno. */
#pragma once

#include "job/core/epoch.h"
#include "job/core/frames.h"

/* This thread, caught up; or NULL if it records nothing, or may not touch its frames now. */
struct ranktap_thread *marks_thread(void);

/* `label->attribute` must live as long as the process. Returns the node entered, or NULL. */
struct journal_node *marks_begin(const struct tree_label *label);
/* Ends the innermost open frame with this name or, if `name` is NULL, of this attribute. */
void marks_end(const char *name, const char *attribute);
void marks_iteration(int64_t number, bool begins);
/* Ends the MPI call that `thread` entered. */
void marks_leave_call(struct ranktap_thread *thread);

/* The offset of this thread's innermost frame, or 0 if it records nothing. */
uint32_t marks_place(void);
