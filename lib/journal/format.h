/* The layout of a journal. It holds offsets, never pointers, so any process can read it.
 * Offsets count from the start of the file, and integers are in the writer's byte order.
 *
 * A header, then segments back to back; each segment is records back to back. One thread writes a
 * segment. It fills a record and only then raises `used`, so a journal is whole at every instant.
 * A reader skips a record whose parent it has not met: a copy of a live journal can hold one.
 * A running process holds an flock on its journal, which tells running from killed.
 * Stored journals must stay readable: change this only together with JOURNAL_VERSION. */
#pragma once

#include <stdint.h>

#define JOURNAL_MAGIC "ranktapJ"
#define JOURNAL_PREFIX "ranktap-"
#define JOURNAL_SUFFIX ".journal"
#define JOURNAL_DEFAULT_FOLDER "/dev/shm"

enum {
    JOURNAL_VERSION = 1,
    JOURNAL_HEADER_BYTES = 256,
    JOURNAL_LIMIT_BYTES = 1 << 30,
    JOURNAL_NO_THREAD = 0, /* The segments of notes; threads count from 1. */
};

enum journal_state {
    JOURNAL_RUNNING,
    JOURNAL_ABORTED,
    JOURNAL_EXITED,
    JOURNAL_TERMINATED,
    JOURNAL_FINALIZED,
    JOURNAL_STATES,
};

struct journal_header {
    char magic[8];
    uint32_t version;
    uint32_t used_bytes; /* The end of the last segment. */
    uint32_t rank, size;
    uint32_t state;
    uint32_t lead_thread; /* The one that called MPI_Init, else the main one. */
    uint32_t uses_counter;
    uint32_t cut_short;  /* The file could not grow, and recording went on in memory. */
    uint64_t run_id;     /* 0 until the ranks have met. */
    uint64_t output_key; /* A hash of the output's path: equal across a run. */
    uint64_t start_ticks, start_ns, start_wall_ns;
    uint64_t rate;       /* Nanoseconds are ticks * rate / 2^32. */
    uint64_t seen_ticks; /* The process was alive then; open nodes count up to it. */
    uint64_t rescue_ns;  /* When it was last copied, on the wall clock; odd while that goes on. */
    char host[72];
    uint32_t pid;        /* Of the process that records; 0 in a copy, and in older journals. */
    uint32_t found_dead; /* A later run on its node saw that the process was gone. */
    /* The time that a typical sample stands for: the sum of the squares of their times, divided by
     * the sum. 0 without samples, and in older journals. */
    uint64_t sample_weight_ns;
    uint64_t coarse_step_ns; /* The same for the steps of the coarse clock, or 0. */
    uint64_t own_time_ns;    /* See os/own_time.h. 0 only in older journals. */
};

struct journal_segment {
    uint32_t bytes, used; /* Both count this header. */
    uint32_t thread, padding;
};

/* Holds what modes credit to other threads' frames. */
#define JOURNAL_CREDIT_THREAD UINT32_MAX
#define JOURNAL_SAMPLER_THREAD (UINT32_MAX - 1)

enum journal_type {
    JOURNAL_MODE_FRAME = 0, /* A call that a mode wraps. It has no kind's bit: none watches it. */
    JOURNAL_REGION = 1,     /* These four are the ranktap_frame_kinds. */
    JOURNAL_LOOP = 2,
    JOURNAL_COMM_REGION = 4,
    JOURNAL_MPI_CALL = 8,
    JOURNAL_OVERFLOW = 16, /* Stands for the regions that the budget had no room for. */
    /* A thread's roots. The name lists, split by commas, the offsets of the channels that were
     * recording, so a channel's profile is the sum of the roots that name it. */
    JOURNAL_ROOT = 32,
    JOURNAL_ROOT_IN_RUN = 33, /* Between MPI_Init's return and MPI_Finalize's entry. */
    /* Between a worker's root and its regions. The key's low half is the offset of the node that
     * the lead thread was in. */
    JOURNAL_ANCHOR = 34,
    /* A name, such as an array's. Its values count for its parent, and in its attribute's table. */
    JOURNAL_ROW = 35,
    /* Stands for the node whose offset is the key's low half, or with 0 for the whole run. */
    JOURNAL_LINK = 36,
    JOURNAL_VALUE = 64,
    JOURNAL_CHANNEL = 65,
    JOURNAL_NOTE = 66,  /* Its parent is a channel, or 0 for all of them. */
    JOURNAL_FRAME = 67, /* Of sampled stacks. Its parent is its caller, or a node of any thread. */
    /* A journal_frame whose parent is a frame, and whose key is a call site's. It holds the part of
     * the parent's time after which the lead thread could first wait at that site. With
     * JOURNAL_CAME_LATE or _EARLY in its key, the part of that before a short or a long wait. */
    JOURNAL_WORK_BEFORE = 68,
    /* Binary state that is rewritten in place, among the notes. The key says what it is. */
    JOURNAL_DATA = 80,
};

struct journal_record {
    uint32_t parent;
    uint16_t words; /* Its size, in 8-byte words. */
    uint8_t type;
    uint8_t needs_slow_path; /* Entering a child needs more than the fast path does. */
    uint64_t key;
};

enum { JOURNAL_RECORD_LIMIT_BYTES = UINT16_MAX * 8, JOURNAL_NAME_LIMIT = 4096 };

struct journal_node {
    struct journal_record record;
    uint64_t calls, ticks;  /* The ticks of finished visits. */
    uint64_t entered_ticks; /* 0 unless it is open. */
    union {
        uint64_t carried_ticks; /* The open visit's time under earlier roots. */
        /* Of a row: what its mode paid to record it, as in profile/prices.h. 0 in older journals.
         */
        uint64_t price;
    };
    uint32_t skipped; /* Open regions just inside it that were not recorded. */
    uint32_t depth : 24;
    union {
        struct {
            uint8_t is_estimated : 1; /* From some visit on, it was timed by the coarse clock. */
            uint8_t unused : 3;
            uint8_t is_continued : 1; /* It has held the rest of a visit counted elsewhere. */
            uint8_t level : 3;
        };
        uint8_t flags; /* Another thread sets JOURNAL_IS_ESTIMATED here. */
    };
    char name[]; /* Then a second string: the attribute. */
};

enum { JOURNAL_IS_ESTIMATED = 1 };
_Static_assert(sizeof(struct journal_node) == 56, "stored journals have this layout");

/* With a phase's number, the key of a region that a framework has named. */
#define JOURNAL_PHASE_KEY (UINT32_C(1) << 31)

/* The key of a value: the metric, the size class, and the peer plus one. */
#define JOURNAL_VALUE_KEY(metric, size_class, peer)                                \
    (UINT64_C(1) << 62 | (uint64_t)(metric) << 40 | (uint64_t)(size_class) << 32 | \
     (uint32_t)((peer) + 1))
#define JOURNAL_KEY_METRIC(key) ((uint32_t)((key) >> 40) & 0x3fffff)
#define JOURNAL_KEY_SIZE_CLASS(key) ((uint32_t)((key) >> 32) & 0xff)
#define JOURNAL_KEY_PEER_PLUS_ONE(key) ((uint32_t)(key))

/* A metric's `keep` bits above those of ranktap_keep. */
enum {
    JOURNAL_KEEP_COUNTER = 1 << 16, /* A rising counter. */
    /* Durations whose size class is that of the bytes moved: NAME.calls.K, .time.K, .fastest.K. In
     * place of the peer plus one, their keys have the rank class of profile/wait_classes.h. */
    JOURNAL_KEEP_TIMES_BY_SIZE = 1 << 17,
    JOURNAL_KEEP_REAL = 1 << 23,      /* Numbers with signs and fractions: see real_values.h. */
    JOURNAL_KEEP_ROWS_ONLY = 1 << 22, /* A row's values do not count for the frame above it. */
};

struct journal_value {
    struct journal_record record;
    uint64_t count, sum, min, max;
};

/* Where an operation failed and could not be taken back, a value's `max` says what is now unknown.
 * Adding to the value, and summing it with others, keep the mark. */
#define JOURNAL_EXTREMES_UNKNOWN (UINT64_MAX - 1)
#define JOURNAL_ALL_UNKNOWN UINT64_MAX

/* A code is an address as a module's number and the offset in its file. Module 0 has these. */
enum { JOURNAL_CODE_UNKNOWN = 1, JOURNAL_CODE_LOST, JOURNAL_CODE_DEEPER, JOURNAL_CODE_MPI_THREAD };
enum { JOURNAL_CODE_OTHERS = JOURNAL_CODE_MPI_THREAD + 1 }; /* Never stored: see fold.h. */
enum { JOURNAL_CODE_RANKTAP = JOURNAL_CODE_OTHERS + 1, JOURNAL_CODE_UNSAMPLED };
/* The first says that the thread waits for its team. After the second, a worker's stack goes on in
 * the frames that started its team. */
enum { JOURNAL_CODE_IDLE = 32, JOURNAL_CODE_WORKER };
#define JOURNAL_CODE(module, offset) ((uint64_t)(module) << 48 | JOURNAL_CODE_OFFSET(offset))
#define JOURNAL_CODE_MODULE(code) ((uint32_t)((code) >> 48))
#define JOURNAL_CODE_OFFSET(code) ((uint64_t)(code) & ((UINT64_C(1) << 48) - 1))
/* The lines of scripts have a module of their own, and each function has a `script` note. */
enum { JOURNAL_SCRIPT_MODULE = 1023 };
#define JOURNAL_SCRIPT_CODE(function, line) \
    JOURNAL_CODE(JOURNAL_SCRIPT_MODULE, (uint64_t)(function) << 32 | (uint32_t)(line))
#define JOURNAL_SCRIPT_FUNCTION(code) ((uint32_t)(JOURNAL_CODE_OFFSET(code) >> 32))
#define JOURNAL_SCRIPT_LINE(code) ((uint32_t)(code))
/* Marks the key of an MPI call's node that has a `site` note. */
#define JOURNAL_SITE_KEY (UINT64_C(1) << 59)
#define JOURNAL_CAME_LATE (UINT64_C(1) << 63)
#define JOURNAL_CAME_EARLY (UINT64_C(1) << 62)
enum { JOURNAL_SITE_DEPTH_LIMIT = 16 }; /* The most codes in such a note. */
/* The group of the communicators that were made unseen. It has no `group` note. */
enum { JOURNAL_GROUP_UNKNOWN = 1 };

struct journal_frame {
    struct journal_record record; /* The key is a code. */
    uint64_t ns;                  /* Of the samples that ended here. */
};

struct journal_channel {
    struct journal_record record;
    uint64_t stopped_ticks; /* 0 while it records. */
    uint64_t done;          /* Its output is written or was not wanted: nothing to recover. */
};

/* Rows as in profile/packed.h: column and warning, and
 *   global NAME VALUE TYPE           TYPE as for columns, with 0 for text and 4 for bool
 *   problem TEXT                     a warning about this rank
 *   fact NAME VALUE                  about this rank; a later row replaces it
 *   row COUNT NAME...                a table's name and then a row's, for the cells that follow
 *   cell METRIC UNIT VALUE           this rank's value in that row
 *   output PATTERN                   the path to recover to; a later row replaces it
 *   value METRIC NAME UNIT KEEP      a mode's metric
 *   module NUMBER BUILD_ID PATH      the file that codes with that number are in
 *   script NUMBER FUNCTION FILE LANGUAGE     a function of an interpreted language
 *   site KEY COUNT CODE...           innermost first
 *   site_group KEY GROUP             the calls of that site's node are on this group
 *   group GROUP KEY SIZE MADE HEIR SITE FUNCTION NAME         read by the groups mode
 *   callsites FRAMES                 the channel shows them
 *   sampling NS CALLPATH FUNCTION MODULE LOCATION IN_TREE     its period, then true or false
 *   view NAME VALUE                  an option that shapes the profile; filters apply on reading
 *   view in_tree KIND                a mode's frames of that kind show, and its names as leaves
 *   view in_table KIND               its names are the rows of the table KIND */
struct journal_note {
    struct journal_record record;
    char rows[];
};
