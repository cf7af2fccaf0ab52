/* The types of a profile: a tree of named nodes whose cells hold one metric's statistics across
 * ranks, and the facts of the run. profile.h has the functions. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

#define PROFILE_NONE UINT32_MAX
#define PROFILE_FORMAT 1

enum {
    PROFILE_RANK_VALUE_BUDGET = 250000, /* Ranks x nodes up to which each rank's value is kept. */
    PROFILE_PAIR_BUDGET = 500000,       /* Matrix entries before ranks are grouped into blocks. */
    PROFILE_RARE_NODE_BYTES = 8 << 20,  /* These two: see budget.h. */
    PROFILE_RARE_METRIC_BYTES = 4 << 20,
    PROFILE_FACT_BYTES = 4 << 20, /* Of different facts, taken from other ranks. */
    PROFILE_METRIC_LIMIT = 4096,
    PROFILE_WARNING_LIMIT = 100,
    PROFILE_RANK_LIMIT = 1 << 24,
};

/* Holds every 64-bit integer exactly, and fractions too. */
typedef long double profile_number;

#define PROFILE_VALUE_LIMIT 1e100 /* So that sums and squares stay finite. */

static inline bool profile_is_whole(profile_number value) {
    return value >= 0 && value <= (profile_number)UINT64_MAX && value == (uint64_t)value;
}

/* Metrics that reports know by name; share/doc/format.md lists them all. Times are nanoseconds. */
#define METRIC_CALLS "calls"
#define METRIC_TIME "time"                /* Inclusive. At the root: all recorded time. */
#define METRIC_SELF "time.self"           /* Less the children. */
#define METRIC_COMPUTE "time.outside_mpi" /* Inclusive, less the MPI calls beneath. */
#define METRIC_TIME_ERROR "time.error"    /* Only where the time is an estimate: its 95% bound. */
#define METRIC_OWN_COST "ranktap.cost"    /* At the root: what recording took from the run. */

struct profile_metric {
    const char *name, *unit;
};

struct rank_value {
    profile_number value;
    uint32_t rank;
};

/* A rank_value in 12 bytes. */
struct __attribute__((packed, aligned(4))) list_entry {
    union {
        uint64_t whole;
        double real;
    };
    uint32_t rank : 31, is_real : 1;
};

static inline struct list_entry list_entry_make(struct rank_value given) {
    if (profile_is_whole(given.value))
        return (struct list_entry){.whole = (uint64_t)given.value, .rank = given.rank};
    return (struct list_entry){.real = (double)given.value, .rank = given.rank, .is_real = 1};
}

static inline struct rank_value list_entry_read(struct list_entry entry) {
    if (entry.is_real)
        return (struct rank_value){entry.real, entry.rank};
    return (struct rank_value){entry.whole, entry.rank};
}

/* A list's room follows from its length, which spares each cell a field. */
static inline size_t list_room_for(size_t entries) {
    size_t room = 2;
    while (room < entries)
        room *= 2;
    return room;
}

/* Statistics over the `ranks` ranks that have a value. In files from other tools and at
 * PROFILE_OTHERS, the numbers may be NaN and their ranks PROFILE_NONE: not known. */
struct profile_cell {
    profile_number min, max, sum;
    double deviation; /* Sum of squared distances from the mean. */
    uint32_t metric : 31;
    uint32_t uniform : 1; /* Consecutive ranks have one value, so there is no list. */
    uint32_t ranks, min_rank, max_rank;
    struct list_entry *list; /* Each rank's value. Read it through profile_cell_entry. */
};

/* Two trees share the node array, and a parent always comes before its children.
 * PROFILE_ROOT holds the call tree. PROFILE_TABLES has a child for each table of values that are
 * not by call path. */
enum { PROFILE_ROOT, PROFILE_TABLES };
#define TABLE_FUNCTIONS "mpi"         /* A row per MPI function, totalled on each rank. */
#define TABLE_TIMESERIES "timeseries" /* A row per loop, with a child per block of iterations. */
#define TABLE_THREADS "threads"       /* A row per thread number, with its totals of counters. */
#define ATTRIBUTE_MPI "mpi.function"
/* In either tree, the child that stands for those that the merge had no room for. */
#define PROFILE_OTHERS "(others)"

/* A fact, followed by an option's name: why `diagnose` had to do without that option. */
#define FACT_LEFT_OUT_PREFIX "ranktap.left_out."

/* Stored profiles and journals may be from when time.period timed one call in N. With this global,
 * the time of an MPI node with more calls than these is then an estimate. */
#define GLOBAL_TIME_PERIOD "ranktap.time_period"
enum { PROFILE_CALLS_ALWAYS_TIMED = 10000 };

struct profile_node {
    const char *name;
    const char *attribute; /* The kind: region, loop, comm.region, mpi.function... */
    uint32_t parent, first_child, last_child, next_sibling; /* Siblings in first-visit order. */
    uint32_t depth;                                         /* 0 at the two roots. */
    struct {
        union {
            struct profile_cell *items; /* In the order of their metrics' numbers. */
            uint8_t *encoded;           /* Only inside a job; see compact.h. */
        };
        uint32_t count;
        uint32_t room : 31; /* In cells, or in bytes while they are encoded. */
        uint32_t is_encoded : 1;
    } cells;
};

enum profile_type { PROFILE_STRING, PROFILE_INT, PROFILE_UINT, PROFILE_DOUBLE, PROFILE_BOOL };

struct profile_global {
    const char *name, *value;
    enum profile_type type;
    const char *adiak_type, *adiak_subcategory; /* NULL unless it came from Adiak. */
    int adiak_category;
};

enum profile_statistic {
    PROFILE_MIN,
    PROFILE_MAX,
    PROFILE_AVG,
    PROFILE_SUM,
    PROFILE_VARIANCE,
    PROFILE_ORDER,     /* The node's place in the tree; needs no metric. */
    PROFILE_EACH_RANK, /* For files with a record per rank. */
};

/* A column that Caliper's readers see, computed from a metric when the file is written. */
struct profile_column {
    const char *name, *alias, *unit, *metric;
    enum profile_statistic statistic;
    enum profile_type type;
    uint32_t decimals; /* The value is divided by 10 to this power: 9 turns ns into seconds. */
};

#define PROFILE_UNMEASURED UINT64_MAX

struct profile_rank {
    uint32_t rank;
    const char *host;
    uint64_t run_ns; /* From MPI_Init's return to MPI_Finalize's entry, while recording. */
    uint64_t mpi_ns; /* Of that, inside MPI; PROFILE_UNMEASURED without profile.mpi. */
};

/* Where a thread stood when an unfinished run was last seen. */
struct profile_position {
    uint32_t rank, thread;
    uint32_t node;      /* Its innermost open region or MPI call, or PROFILE_ROOT. */
    uint64_t node_ns;   /* Since it entered that node. */
    uint64_t region_ns; /* Since it entered the innermost node that is no MPI call. */
    const char *state;  /* running, aborted, exited, terminated, finalized or killed. */
};

/* Point-to-point traffic. `from` and `to` are the first ranks of blocks of `pair_block` ranks. */
struct profile_pair {
    uint32_t from, to;
    uint64_t messages, bytes;
};

struct profile_warning {
    const char *text;
    uint32_t first_rank, ranks; /* 0 ranks: it concerns the whole run. */
};

/* A text that a mode keeps about one rank. */
struct profile_rank_fact {
    uint32_t rank;
    const char *name, *value;
};

enum { FACT_PAGE_RANKS = 32 };

/* Where the facts of one name are, for a few neighbouring ranks. */
struct fact_page {
    const char *name;
    uint32_t first_rank;
    uint32_t places[FACT_PAGE_RANKS]; /* In `rank_facts`, plus one; 0 for none. */
};

/* See compact.h. */
struct compaction {
    bool enabled;
    ARRAY(uint32_t) expanded; /* Nodes. */
    uint64_t expanded_bytes;
};

struct profile {
    uint32_t size;                 /* Ranks in the job. */
    bool complete;                 /* The run ended normally. */
    bool native;                   /* Recorded by ranktap. */
    bool part;                     /* Written by one rank alone, to be merged by the reader. */
    bool each_rank;                /* Written as a record per rank, whatever the budget. */
    bool has_rank_values;          /* Cells hold each rank's value. */
    bool entered_unknown;          /* A cell's ranks are the job's, whether or not all entered. */
    bool failed;                   /* Memory ran out. */
    uint64_t run_id;               /* Shared by the ranks of a run; 0 if they never met. */
    uint64_t started_ns, ended_ns; /* Wall clock. */
    const char *output;            /* The name the config asked for, before %name% is filled. */
    uint32_t pair_block;
    uint64_t limit_bytes;     /* If not 0, a merge makes rare nodes fit in this; see budget.h. */
    uint64_t unweighed_bytes; /* Merged into the trees since their budget was last applied. */
    struct compaction compaction;

    ARRAY(struct profile_metric) metrics;
    ARRAY(struct profile_node) nodes;
    ARRAY(struct profile_column) columns;
    ARRAY(struct profile_global) globals;
    ARRAY(struct profile_rank) ranks; /* Those present. Empty in files from other tools. */
    ARRAY(struct profile_position) positions;
    ARRAY(struct profile_pair) pairs;
    ARRAY(struct profile_warning) warnings;
    ARRAY(struct profile_rank_fact) rank_facts;
    struct recipe *recipe; /* For top-down, read from the ranks' facts; see shares.h. */
    const char *recipe_text;

    struct arena strings;
    struct map string_index, node_index, metric_index, global_index, fact_page_index;
    ARRAY(struct fact_page) fact_pages;
    uint32_t last_node;      /* What profile_node last returned. */
    struct map merged_texts; /* Hashes of the facts that `fact_bytes` counts. */
    uint64_t fact_bytes;
    ARRAY(const char *) interned;
    struct text scratch;
};
