/* The interface between ranktap and a mode: one kind of measurement.
 *
 * A plug-in is a shared object that defines `ranktap_mode` and links nothing of ranktap's; it
 * reaches the host through the table that `open` is given. share/doc/modes.md has an example.
 *
 * Later releases only append to these structures and enumerations, so a plug-in that has been
 * built keeps working: ranktap reads the size of its `ranktap_mode` from the symbol table, and
 * takes the hooks beyond that for NULL. */
#ifndef RANKTAP_MODE_H
#define RANKTAP_MODE_H

#include "table.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises with each release that appends something. A plug-in built for a later one is refused. */
#define RANKTAP_MODE_ABI 4

enum ranktap_option_type {
    RANKTAP_BOOL,
    RANKTAP_COUNT,   /* A whole number, 0 or more. */
    RANKTAP_SECONDS, /* A number, 0 or more. */
    RANKTAP_TEXT,
    RANKTAP_PATH,  /* Text in which a leading ~ has been expanded. Never empty. */
    RANKTAP_NAMES, /* A list that is written like include_regions. */
};

struct ranktap_option {
    const char *name;
    enum ranktap_option_type type;
    const char *default_value; /* NULL: unset, or false. */
    const char *help;
};

/* What the profile keeps of the values added to a metric, for each node and rank. The rule that
 * merges threads follows from it. Each makes a metric named NAME plus the suffix shown. */
enum ranktap_keep {
    RANKTAP_KEEP_SUM = 1,       /* (none) */
    RANKTAP_KEEP_COUNT = 2,     /* .count */
    RANKTAP_KEEP_MIN = 4,       /* .min */
    RANKTAP_KEEP_MAX = 8,       /* .max */
    RANKTAP_KEEP_MEAN = 16,     /* .mean */
    RANKTAP_KEEP_SIZES = 32,    /* .size.K: how many values had K significant bits */
    RANKTAP_KEEP_PEERS = 64,    /* .peers: distinct peers, here and beneath */
    RANKTAP_KEEP_MATRIX = 128,  /* The run's rank-to-rank matrix. */
    RANKTAP_KEEP_HIDDEN = 256,  /* The values of a frame that a filter hides go to its parent. */
    RANKTAP_KEEP_NESTED = 512,  /* Alone or with HIDDEN: the sum here and beneath, and .self */
    RANKTAP_KEEP_BY_PEER = 1024 /* A table's row gets a child for each peer, named by its rank. */
};

/* Values with this unit are clock ticks, which the host turns into nanoseconds. */
#define RANKTAP_TICKS "ticks"

enum ranktap_statistic {
    RANKTAP_MIN,
    RANKTAP_MAX,
    RANKTAP_AVG,
    RANKTAP_SUM,
    RANKTAP_VARIANCE,
    RANKTAP_ORDER,    /* The node's place in the tree; needs no metric. */
    RANKTAP_EACH_RANK /* For profiles with a record for each rank. */
};

enum ranktap_column_type { RANKTAP_INT = 1, RANKTAP_UINT, RANKTAP_DOUBLE };

/* A column for Hatchet, Thicket and the text reports: one statistic of a metric across ranks. */
struct ranktap_column {
    const char *name, *alias, *unit, *metric;
    enum ranktap_statistic statistic;
    enum ranktap_column_type type;
    unsigned decimals; /* The value is divided by 10 to this power: 9 turns ns into seconds. */
};

enum ranktap_frame_kind {
    RANKTAP_REGION = 1, /* Phases and the program's own nested attributes too. */
    RANKTAP_LOOP = 2,
    RANKTAP_COMM_REGION = 4,
    RANKTAP_MPI_CALL = 8,
    RANKTAP_ANNOTATIONS = 7
};

/* A channel may start or stop inside a frame, so a leave can lack its enter: compare depths. */
struct ranktap_frame {
    const char *name; /* Stays valid until the process ends. */
    enum ranktap_frame_kind kind;
    uint32_t depth;         /* 1 for a thread's outermost frame. */
    uint64_t elapsed_ticks; /* The whole visit, on leaving. */
};

enum ranktap_message_kind {
    RANKTAP_SENT,
    RANKTAP_RECEIVED,
    RANKTAP_COLLECTIVE,
    RANKTAP_ONE_SIDED,
    RANKTAP_FILE_IO
};

#define RANKTAP_NO_PEER (-1)
#define RANKTAP_NO_TAG (-1)

struct ranktap_message {
    enum ranktap_message_kind kind;
    int peer; /* A world rank, for point-to-point messages within the job. */
    uint64_t bytes_out, bytes_in;
    uint64_t pending_ticks; /* From posting a receive to the call that completed it, or 0. */
    /* The same number on all its ranks: 1 for MPI_COMM_WORLD, 2 for MPI_COMM_SELF. It is 0 for
     * one-sided and file calls, and for a communicator with members outside the job. */
    uint64_t communicator;
    int tag; /* Of a point-to-point message; otherwise RANKTAP_NO_TAG. */
};

/* A message that was counted when it was posted, and whose wait or test then failed. */
struct ranktap_failure {
    struct ranktap_message message; /* With no communicator or tag. */
    uint32_t place;                 /* The MPI call that posted it, as from the host's `place`. */
    uint64_t posted_ticks;
};

enum ranktap_shown { RANKTAP_IN_TREE = 1, RANKTAP_IN_TABLE = 2 };

/* A value for a frame that may have ended, or be another thread's. */
struct ranktap_credit {
    uint32_t place;  /* From the host's `place`; 0 is outside all regions. */
    uint32_t metric; /* From `shared_metric`. */
    uint64_t value;
    const char *attribute, *name; /* What the value belongs to, such as a kernel; or both NULL. */
};

enum ranktap_device_work_kind { RANKTAP_KERNEL, RANKTAP_COPY, RANKTAP_FILL };

/* A kernel, copy or fill that a GPU has finished. */
struct ranktap_device_work {
    enum ranktap_device_work_kind kind;
    const char *name; /* The kernel's, or such as "memcpy HtoD". Valid during the call. */
    uint32_t device, stream;
    uint64_t start_ns, end_ns; /* On CLOCK_MONOTONIC. */
    uint64_t bytes;
};

struct ranktap_sample {
    uint64_t ticks;  /* When it was taken. */
    uint64_t ns;     /* The time that it stands for: one period or more. */
    uint64_t stack;  /* A hash of the codes. */
    int thread_id;   /* As from gettid. */
    bool in_mpi;     /* Inside an MPI call; the stack ends at its caller. */
    bool mpi_thread; /* On one of MPI's own threads. */
    uint32_t depth;
    const uint64_t *codes; /* Innermost first. Each stands for an address, in this process. */
};

/* What a channel writes, and so which columns it takes. */
enum ranktap_output {
    RANKTAP_WRITES_STATISTICS, /* A profile with statistics across ranks, as spot does. */
    RANKTAP_WRITES_EACH_RANK,  /* A profile with a record for each rank. */
    RANKTAP_WRITES_TEXT,
    RANKTAP_WRITES_NOTHING,
};

/* What the frames of a type stand for. */
enum ranktap_frame_role {
    /* A call into a library. A call that is made directly inside one with the same attribute is the
     * library's own, and is not recorded. Only channels that `show` the attribute have these. */
    RANKTAP_LIBRARY_CALL,
    /* A part of the program. Every channel treats it as a phase that the program marked. */
    RANKTAP_PHASE,
};

struct ranktap_channel; /* One config of the config string. Valid during open and flush. */
struct ranktap_thread;

/* One opening of a mode, on one thread. */
struct ranktap_scope {
    void *state; /* From open. Threads share it. */
    void *local; /* For the mode's use on this thread; starts NULL. */
    struct ranktap_thread *thread;
};

struct ranktap_host {
    /* The option's value or default, or NULL. Booleans read "true" or "false". */
    const char *(*option)(const struct ranktap_channel *channel, const char *name);
    bool (*enabled)(const struct ranktap_channel *channel, const char *name);
    /* The config's name, such as "spot". */
    const char *(*config)(const struct ranktap_channel *channel);
    /* Shown once, and kept in the profile. */
    void (*warn)(struct ranktap_channel *channel, const char *text);

    /* For open. `keep` is a set of ranktap_keep. Returns the number to pass to add. */
    uint32_t (*metric)(struct ranktap_channel *channel, const char *name, const char *unit,
                       unsigned keep);
    /* For open. Declares the next of the rising counters that `read` fills, at most 64. The
     * profile gets its rise inside each node as NAME, and less the children's as NAME.self. */
    void (*counter)(struct ranktap_channel *channel, const char *name, const char *unit);
    /* For open. A channel that writes each rank takes the columns of RANKTAP_EACH_RANK, and other
     * channels take the rest. */
    void (*column)(struct ranktap_channel *channel, const struct ranktap_column *column);
    /* For open. Asks for enter, leave and read on these ranktap_frame_kinds. Frames that no mode
     * watches stay on the fast path. */
    void (*watch)(struct ranktap_channel *channel, unsigned kinds);
    /* For open. Records MPI calls. With `messages`, the host counts their traffic into the
     * metrics p2p.*, collective.* and so on, and the message hook runs. */
    void (*profile_mpi)(struct ranktap_channel *channel, bool messages);

    /* For hooks with a scope. Adds a value to the thread's innermost frame. No lock, and no
     * allocation after the first time. The two largest values mean that a figure is unknown. */
    void (*add)(const struct ranktap_scope *scope, uint32_t metric, int peer, uint64_t value);
    /* The same, to the region around the MPI call that the thread is in. */
    void (*add_to_region)(const struct ranktap_scope *scope, uint32_t metric, uint64_t value);
    /* For thread_start, enter and leave. Switches the message hook off or on for this thread; MPI
     * calls are quicker while no mode listens. */
    void (*listen)(struct ranktap_scope *scope, bool wanted);

    /* For flush. Sets this rank's value in the row of a table; `path` is the table's name, then
     * the row's names, then NULL. With NULL alone, the value is the whole run's. */
    void (*table_value)(struct ranktap_channel *channel, const char *const *path,
                        const char *metric, const char *unit, double value);
    /* For flush. Adds a piece of the run's metadata. */
    void (*global)(struct ranktap_channel *channel, const char *name, const char *value);
    /* For open, mpi_start and flush. Keeps a text about this rank, in place of an earlier one of
     * that name; the profile stores equal texts once. Names have at most 256 bytes. What is set
     * before flush is in the journal too. */
    void (*fact)(struct ranktap_channel *channel, const char *name, const char *value);

    /* For open. Like `metric`, but all channels get one number for a name, so that a value is
     * added once however many want it. At most 256 names, which must stay valid. */
    uint32_t (*shared_metric)(struct ranktap_channel *channel, const char *name, const char *unit,
                              unsigned keep);
    /* For open. Shows the frames or credited names of a mode's own attribute in this channel: in
     * the tree, and for names in a table called after the attribute. `where` is ranktap_shown. */
    void (*show)(struct ranktap_channel *channel, const char *attribute, unsigned where);
    /* For open. `prepare` runs before each snapshot, to credit what is still on its way. */
    void (*before_flush)(struct ranktap_channel *channel, void (*prepare)(void *state));

    /* For the program's threads, outside hooks. Opens a frame that no mode watches, for names that
     * are not known ahead; `enter` is quicker. `attribute` must stay valid. Call `end_frame` only
     * if it returned true. */
    bool (*begin_frame)(const char *attribute, const char *name);
    void (*end_frame)(const char *attribute);
    /* For the same callers. Stands for the thread's innermost frame until the process ends. */
    uint32_t (*place)(void);
    /* For any thread. Takes a lock of its own. Returns false if the journal has no room. */
    bool (*credit)(const struct ranktap_credit *credit);

    /* For open. If the channel samples, `take` gets each sample up to 300 ms later: on a helper
     * thread, one at a time, and in order for each sampled thread. It may not call the host. */
    void (*take_samples)(struct ranktap_channel *channel,
                         void (*take)(void *state, const struct ranktap_sample *sample));
    /* For flush. Lines "FUNCTION\tFILE:LINE\n" for a sample's code, the innermost inlined frame
     * first; the second part may be empty. Valid until the next call. */
    const char *(*name_code)(uint64_t code);

    /* For open. While some channel has cuda.gputime or cuda.memcpy, `take` gets the GPU's work: on
     * any thread, one call at a time, late and in no order. It must not call the host. */
    void (*take_device_work)(struct ranktap_channel *channel,
                             void (*take)(void *state, const struct ranktap_device_work *work));
    /* For any thread. Hands work to those that take it. */
    void (*tell_device_work)(const struct ranktap_device_work *work);

    /* For open. Says that the message hook reads neither `communicator` nor `tag`. MPI calls are
     * quicker while no mode needs those. */
    void (*skip_envelopes)(struct ranktap_channel *channel);

    /* For open and flush. */
    enum ranktap_output (*output)(const struct ranktap_channel *channel);

    /* For open. `take` gets each item that any mode publishes under this topic: on the publisher's
     * thread, and one call at a time. It must not call the host. `topic` must stay valid. */
    void (*subscribe)(struct ranktap_channel *channel, const char *topic,
                      void (*take)(void *state, const void *item));
    /* For any thread. Takes a lock of its own. */
    void (*publish)(const char *topic, const void *item);

    /* For any thread; takes a lock of its own. Returns the number to pass to `enter` and `leave`,
     * which is the same for the same arguments. The names are copied. Past 16,383 types it returns
     * 0, which is never entered. */
    uint32_t (*frame_type)(const char *attribute, const char *name, enum ranktap_frame_role role);
    /* For the program's threads, outside hooks. After a first visit these cost no more than a
     * region. Call `leave` only if `enter` returned true. */
    bool (*enter)(uint32_t type);
    void (*leave)(uint32_t type);
    /* For the program's threads, also in hooks with a scope. Adds a value to
     * the thread's innermost frame, and to one row of a table, which channels `show` with
     * RANKTAP_IN_TABLE. `key` is any number that stands for this row alone, and must always come
     * with the same `name`. `table` must stay valid. No lock, and no allocation after the first
     * time. */
    void (*add_to_row)(const char *table, uint64_t key, const char *name, uint32_t metric,
                       uint64_t value);
    /* For open. Describes a table to the reports, and shows its rows in this channel. It is copied.
     */
    void (*table)(struct ranktap_channel *channel, const struct ranktap_table *table);
};

/* Every hook but open may be NULL. The host preserves errno around them. Hooks with a scope run
 * on the program's threads, at once, and should keep to integers: the program's floating-point
 * flags are preserved only around open, flush and close. No hook may call MPI or cali_*. */
struct ranktap_mode {
    unsigned abi; /* RANKTAP_MODE_ABI */
    const char *name, *help;
    const struct ranktap_option *options; /* Ends with a NULL name. */

    /* Runs for each channel. Returns false if the options do not ask for the mode, or, after a
     * warning, if it cannot work. `host` stays valid. */
    bool (*open)(const struct ranktap_host *host, struct ranktap_channel *channel, void **state);
    void (*thread_start)(struct ranktap_scope *scope);
    /* On its own thread, when that ends or next records after the channel has ended. */
    void (*thread_stop)(struct ranktap_scope *scope);
    void (*read)(struct ranktap_scope *scope, uint64_t *counters);
    void (*enter)(struct ranktap_scope *scope, const struct ranktap_frame *frame);
    void (*leave)(struct ranktap_scope *scope, const struct ranktap_frame *frame);
    void (*message)(struct ranktap_scope *scope, const struct ranktap_message *message);
    /* An iteration of the innermost open loop, `loop`, begins or ends. */
    void (*iteration)(struct ranktap_scope *scope, const struct ranktap_frame *loop, int64_t number,
                      bool begins);
    /* Before each output. Recording may go on afterwards. */
    void (*flush)(void *state, struct ranktap_channel *channel);
    /* After the last thread_stop; not at all if an idle thread outlives the process. */
    void (*close)(void *state);
    /* As MPI_Init begins, then with `done` as it ends. A channel opened later gets neither. */
    void (*mpi_start)(void *state, struct ranktap_channel *channel, bool done);
    /* The channel has started or stopped. MPI_Pcontrol's pauses are not told. */
    void (*recording)(void *state, bool on);
    /* Runs just before the run begins, as MPI_Init returns, and last as MPI_Finalize is called.
     * Between those it runs on a helper thread, never beside another hook that has no scope.
     * Returns the ns until it should run again. It should be brief, and not call malloc or the
     * host. */
    uint64_t (*tick)(void *state);
    /* A message of this thread moved nothing after all. It runs also where `listen` is off. */
    void (*failed)(struct ranktap_scope *scope, const struct ranktap_failure *failure);
    /* The same for a message that another thread posted. It runs on the thread that waited. */
    void (*failed_elsewhere)(struct ranktap_scope *scope, const struct ranktap_failure *failure);
};

#ifdef __cplusplus
}
#endif

#endif
