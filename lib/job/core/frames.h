/* Entering and leaving frames in the general case, on a thread that has caught up with the epoch.
 * The fast paths come here for whatever they cannot handle. All of these preserve errno.
 *
 * A region may begin and end in the program's signal handler. Nothing then locks or allocates, and
 * the region is only timed. */
#pragma once

#include "job/core/thread.h"

#define ATTRIBUTE_REGION "region"
#define ATTRIBUTE_LOOP "loop"

enum { FRAMES_BY_NAME = 0 };

/* Finds or adds a child of the current frame, by `key` or FRAMES_BY_NAME, and enters it. Returns
 * it, or NULL if the frame is skipped; frames_end must follow either way. */
struct journal_node *frames_begin(struct ranktap_thread *thread, const struct tree_label *label,
                                  uint32_t key);
/* Ends the innermost open frame with this name or, if `name` is NULL, of this attribute. */
void frames_end(struct ranktap_thread *thread, const char *name, const char *attribute);
/* Tells the modes of an iteration of the innermost loop. */
void frames_iteration(struct ranktap_thread *thread, int64_t number, bool begins);

/* An open phase has this in `carried_ticks`, which keeps the fast end of a region from taking it
 * for the region of that name. */
enum { FRAMES_OPEN_PHASE = 1 };

/* For phases.h. Returns false if the phase is not recorded; it must then not be ended. */
bool frames_begin_phase(struct ranktap_thread *thread, const struct tree_label *label,
                        uint32_t key);
/* Frames that are still open inside the phase go on beside it. Returns false, having done nothing,
 * if one of them is an MPI call. */
bool frames_end_phase(struct ranktap_thread *thread, uint32_t key);

/* Steps of frames_begin and frames_end, for a caller that has found the node itself. */
void frames_follow_lead(struct tree *tree);
void frames_enter(struct ranktap_thread *thread, struct journal_node *node);
void frames_leave(struct ranktap_thread *thread);

/* Returns the MPI call's node, or NULL if it cannot be recorded. The key is the function's number,
 * or its site's. */
struct journal_node *frames_enter_call(struct ranktap_thread *thread, uint64_t key,
                                       const char *name);
/* Leaves the innermost MPI call, and whatever a callback left open inside it. */
void frames_leave_call(struct ranktap_thread *thread);
/* Whether the thread is inside an MPI call, where the program runs only through callbacks. */
bool frames_in_callback(const struct ranktap_thread *thread);

void frames_leave_all(struct ranktap_thread *thread);
/* Lets the modes of a channel that is about to end see the open frames leave. They stay open. */
void frames_finish_visits(struct ranktap_thread *thread, const struct ranktap_channel *channel);
/* `when` completes "still open when ...". */
void frames_warn_of_open(struct ranktap_thread *thread, const char *when);
