/* A channel: one config, its open modes and its output. The runtime's lock guards it. */
#pragma once

#include "job/core/tracer.h"
#include "journal/format.h"
#include "profile/profile.h"
#include "spec/spec.h"

enum { INSTANCE_COUNTER_LIMIT = 64 };

/* Stand-ins for a mode's hooks, for a frame or a message that no other mode wants. They
 * preserve errno, and allocate only through the host. Where that is not enough they change nothing
 * and return false, and the usual hook runs. */
struct quick_hooks {
    bool (*enter)(struct ranktap_scope *scope, const struct journal_node *node);
    bool (*leave)(struct ranktap_scope *scope, const struct journal_node *node);
    bool (*message)(struct ranktap_scope *scope, const struct ranktap_message *message);
};

/* One mode, opened for one channel. It can outlive that, until every thread has let go of it. */
struct mode_instance {
    const struct ranktap_mode *mode;
    void *state;
    const struct ranktap_channel *channel; /* Only to compare with. */
    void (*before_flush)(void *state);
    const struct tracer_events *tracer;    /* NULL unless the mode is a tracer. */
    const struct quick_hooks *quick_hooks; /* NULL if it has none. */
    struct tracer_counters *counter_names; /* NULL if it has no counters. */
    uint64_t tick_due_ns;
    unsigned watched, users;
    bool is_open, ended, skips_envelopes;
    uint32_t counter_count, counters[INSTANCE_COUNTER_LIMIT];
};

struct ranktap_channel {
    const struct spec_channel *spec; /* Must outlive the channel. */
    struct journal_channel *record;
    bool automatic; /* From the environment: it is written when the run ends. */
    bool started;
    bool modes_know_started; /* What their `recording` hooks were last told. */

    ARRAY(struct mode_instance *) instances;
    struct mode_instance *being_opened;
    struct profile *being_flushed;

    /* What its modes need of the MPI wrappers. */
    bool profiles_mpi, wants_messages, has_tracer;
    uint32_t site_depth;        /* Frames to keep of each call's site; 0 for no sites. */
    bool watches_calls;         /* See watched.h. It needs messages and call sites. */
    bool follows_communicators; /* See job/mpi/labels.h. It brings call sites with it. */
    bool names_code;            /* A mode records addresses, which need names. */

    struct profile *from_files; /* The globals of metadata(file=), once they are read. */
    struct text output;         /* stdout, stderr, or an absolute path with its %names% unfilled. */
    struct text recovery;   /* Where `ranktap recover` would write; empty if there is no output. */
    struct text marker;     /* The file that says the run has started, if this rank made one. */
    uint32_t writer_number; /* Tells its files from other channels'; 0 until it has written one. */
    bool is_diverted;       /* It writes a .cali profile, whatever its config says. */
    bool works_apart;       /* The ranks could not meet for it. */
    bool folder_is_filled;  /* That is done once. The output then names the profile inside. */
    bool flushed;
    bool flush_failed; /* The program's latest flush did, so the journal must stay. */
};

static inline bool channel_writes_profile(const struct ranktap_channel *channel) {
    return spec_writes_profile(channel->spec);
}
