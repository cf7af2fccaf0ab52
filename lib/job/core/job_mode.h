/* A mode that is linked into the library. lib/modes/NAME/job/ defines NAME_job.
 *
 * Beside what a plug-in has, it gets these hooks, any of which may be NULL. They run whether or not
 * the mode is open for the channel, so that all ranks can take part in the collective ones. All but
 * thread_created and dying have the runtime's lock; a collective one lets go of it while it talks.
 */
#pragma once

#include "job/core/channel.h"

struct journal_contents;

/* A part of a rank's time outside MPI that a mode can tell apart, for modes that show the run over
 * time. Parts must not overlap. */
struct time_part {
    const char *key; /* That of its account_kind, which gives it a label. */
    /* A total that only rises, and no faster than the clock. Any thread may ask, with the runtime's
     * lock held. It must be brief, and not allocate. */
    uint64_t (*ticks_so_far)(void);
    /* The total is of the time that is not in this part, which gets all else that earlier parts
     * have left. It has no time for as long as the total is 0. */
    bool is_the_rest;
};

struct job_mode {
    int order; /* Modes open, and so add their columns, from the lowest. Plug-ins follow. */
    const struct ranktap_mode *mode;
    const struct time_part *time_parts; /* NULL, or a list that ends with a NULL key. */

    /* On a thread that the program has just started. The static library is not told of those. */
    void (*thread_created)(bool belongs_to_mpi);
    /* The channel's output, or the rank, has changed. */
    void (*output_named)(const struct ranktap_channel *channel);
    /* MPI has started. Collective if `all_met`. */
    void (*ranks_known)(bool all_met);

    /* Memory that the mode holds outside the journal, which the making of a profile must spare. */
    uint64_t (*held_bytes)(void);
    /* Around the making of this rank's profile. `contents` is the copy of the journal that it is
     * made from, or NULL. The first is collective if `together`. */
    void (*before_view)(const struct ranktap_channel *channel,
                        const struct journal_contents *contents, uint32_t listed_channel,
                        bool together);
    void (*after_view)(void);

    /* For a config with OUTPUT_FOLDER. Collective if `all_met`. Returns true if the channel is this
     * mode's, and its output now names a file for the profile. Troubles go in `profile`, which may
     * be NULL. */
    bool (*fill_folder)(struct ranktap_channel *channel, bool all_met, struct profile *profile);
    /* On the rank that writes, just before: may add globals and warnings to the merged profile. */
    void (*complete)(struct profile *profile, const struct ranktap_channel *channel);
    /* This rank has written all that it will for one flush. */
    void (*written)(const struct ranktap_channel *channel);
    void (*channel_ended)(const struct ranktap_channel *channel);
    /* The process is about to end with its outputs unwritten. Must be safe in a signal handler. */
    void (*dying)(void);

    /* getenv has found no such variable, and will return what this does: usually NULL. It runs
     * without the lock, in any process and at any time, so it must first test the name. The static
     * library is not told. */
    const char *(*missing_variable)(const char *name);
};

/* By their folders' names; ends with NULL. */
extern INTERNAL const struct job_mode *const job_modes[];

/* Each of these runs one hook of every mode. */
void job_modes_output_named(const struct ranktap_channel *channel);
void job_modes_ranks_known(bool all_met);
uint64_t job_modes_held_bytes(void);
void job_modes_before_view(const struct ranktap_channel *channel,
                           const struct journal_contents *contents, uint32_t listed_channel,
                           bool together);
void job_modes_after_view(void);
bool job_modes_fill_folder(struct ranktap_channel *channel, bool all_met, struct profile *profile);
void job_modes_complete(struct profile *profile, const struct ranktap_channel *channel);
void job_modes_written(const struct ranktap_channel *channel);
void job_modes_channel_ended(const struct ranktap_channel *channel);
void job_modes_dying(void);
const char *job_modes_missing_variable(const char *name);
