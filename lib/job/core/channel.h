/* A channel: one config, its open modes and its output. These need the runtime's lock. */
#pragma once

#include "job/core/thread.h"
#include "profile/profile.h"
#include "spec/spec.h"

/* One instance of a mode. It can outlive its channel, until every thread has let go of it. */
struct mode_instance {
    const struct ranktap_mode *mode;
    void *state;
    const struct ranktap_channel *channel; /* Only to compare with. */
    void (*settle)(void *state);
    void (*take_sample)(void *state, const struct ranktap_sample *sample);
    void (*take_device_work)(void *state, const struct ranktap_device_work *work);
    struct tracer_counters *named; /* Its counters, for a trace; or NULL. */
    unsigned watched, users;
    bool ended, skips_envelopes;
    uint32_t counter_count, counters[THREAD_COUNTER_LIMIT];
};

struct ranktap_channel {
    const struct spec_channel *spec; /* Must outlive the channel. */
    struct journal_channel *record;
    ARRAY(struct mode_instance *) instances;
    struct mode_instance *being_opened;
    struct profile *being_flushed;
    struct recording *recording; /* The trace, while it is being made. */
    struct profile *from_files;  /* The globals of metadata(file=), once they are read. */
    struct text output;     /* stdout, stderr, or an absolute path with its %names% unfilled. */
    struct text recovery;   /* Where `ranktap recover` would write; empty if there is no output. */
    struct text marker;     /* The file that says the run has started, if this rank made one. */
    uint32_t writer_number; /* Tells its files from other channels'; 0 until it has written one. */
    bool is_diverted;       /* It writes a .cali profile, whatever its config says. */
    bool automatic;         /* From the environment: it is written when the run ends. */
    bool started, flushed;
    bool works_apart;  /* The ranks could not meet for it. */
    bool trace_ended;  /* A trace is written once. */
    bool flush_failed; /* The program's latest flush did, so the journal must stay. */
    bool profiles_mpi, wants_messages, samples;
};

/* A channel that is not yet started, or NULL after a message. */
struct ranktap_channel *channel_open(const struct spec_channel *spec, bool automatic);
void channel_set_started(struct ranktap_channel *channel, bool started);
/* Frees the channel. Unless `saved`, its journal is kept for recovery. */
void channel_end(struct ranktap_channel *channel, bool saved);

bool channel_is_recording(const struct ranktap_channel *channel);
/* Whether the config lets ranks merge. */
bool channel_aggregates(const struct spec_channel *spec);
bool channel_writes_profile(const struct ranktap_channel *channel);
/* Runs the mpi_start hooks of all channels. */
void channel_tell_of_mpi(bool started);
void mode_instance_release(struct mode_instance *instance);

/* The id of a run that is this process alone. Needs a journal. */
uint64_t channel_lone_run_id(void);

/* Where relative outputs go, and what default names are made of: ranks adopt their leader's. */
struct channel_origin {
    char folder[PATH_MAX], stamp[64];
};

struct channel_origin *channel_origin(void);
/* The folder that the output goes in, as far as it is known. For a stream, or with no `channel`,
 * the origin's. */
void channel_add_output_folder(struct text *folder, const struct ranktap_channel *channel);
/* Has it write a .cali file of this name, in the origin's folder. */
void channel_divert_output(struct ranktap_channel *channel, const char *name);
/* Works out the output from the origin, and notes it in the journal. */
void channel_name_output(struct ranktap_channel *channel);

extern INTERNAL const struct ranktap_host runtime_host;
