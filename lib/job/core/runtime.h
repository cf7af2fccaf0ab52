/* The state that the whole library shares. */
#pragma once

#include "base/array.h"
#include "job/core/channel.h"
#include "job/process/guard.h"
#include "journal/journal.h"

enum job_phase {
    JOB_NONE,  /* No MPI, or not yet. */
    JOB_WORLD, /* Between MPI_Init and MPI_Finalize: ranks can merge. */
    JOB_APART, /* Ranks are known but cannot talk: sessions, or after MPI_Finalize. */
};

struct runtime {
    pthread_mutex_t lock; /* Recursive. Guards all here; never held while waiting for a rank. */
    struct journal journal;
    bool has_journal;
    bool saves_journal;                       /* When the run dies; not so with journal=false. */
    ARRAY(struct ranktap_channel *) channels; /* Those not yet ended, oldest first. */
    uint64_t changed_ticks;                   /* When the epoch last rose. */
    uint64_t loaded_wall_ns;                  /* When the process got this library. */
    enum job_phase phase;
    uint32_t rank, size;
    uint32_t leader;  /* The rank that speaks for the job: 0, unless that is not profiled. */
    bool mpi_is_live; /* MPI has started and not ended, so an exit leaves the run unfinished. */
    bool in_run;      /* Between MPI_Init's return and MPI_Finalize's entry. */
    bool mpi_paused;  /* By MPI_Pcontrol. */
    bool spawned;     /* By MPI_Comm_spawn. */
    bool joined_late; /* MPI had started before the first channel did. */
    bool some_rank_failed; /* To start the environment's config, which then cannot be merged. */
    bool unsaved;          /* An output failed, so the journal must stay. */
    bool journals_copied;  /* By cali_flush; a clean end removes the copies. */
    bool forked;           /* This is a forked child, which records nothing and takes no lock. */

    bool config_is_starting; /* Not all of its channels record yet. */

    /* These two are read without the lock. */
    bool has_manager;          /* The program has made a ConfigManager. */
    pid_t thread_starting_mpi; /* It is in MPI_Init, whose frame is not open yet; or 0. */
};

extern INTERNAL struct runtime runtime;

static inline bool runtime_is_leader(void) { return runtime.rank == runtime.leader; }

/* Rises whenever the set of recording channels changes; each thread then catches up by itself. */
enum { EPOCH_IDLE, EPOCH_UNCONFIGURED };
extern INTERNAL uint32_t runtime_epoch;

/* A guard and the lock. Returns false, having taken neither, in a forked child. */
bool runtime_enter(struct guard *guard) MUST_CHECK;
/* For work that loads plug-ins: takes the loader's lock first, since a constructor that holds it
 * may want ours. If that takes seconds, the work goes on and the plug-ins are refused. */
bool runtime_enter_to_load(struct guard *guard) MUST_CHECK;
/* For work that can be left out: also false after waiting some seconds for either lock. */
bool runtime_enter_soon(struct guard *guard) MUST_CHECK;
void runtime_leave(const struct guard *guard);

/* Whether the environment's config has yet to start, and another thread has kept it from that for
 * `wait_ms` by being inside dlopen. */
bool runtime_config_is_blocked(unsigned wait_ms);
/* Has the profile say that something was not recorded for that reason. */
void runtime_skipped_while_waiting(void);
/* Has the profile say that a region in a signal handler was not recorded. Safe there. */
void runtime_skipped_in_handler(void);

/* The rest need the lock. */

static inline bool channel_is_recording(const struct ranktap_channel *channel) {
    return channel->started && !(runtime.mpi_paused && channel->profiles_mpi);
}

/* Warns of calls that were left out, because of a time-out or a signal handler. */
void runtime_warn_of_skipped(void);

/* For what every rank finds alike: the leader prints it when the run starts. With a `channel` it
 * also goes in that profile; with NULL, in all. */
void warn_for_job(const struct ranktap_channel *channel, const char *text);
/* For an option that this machine cannot serve. If the user set it, this is warn_for_job. If only
 * `diagnose` did, nothing is printed, and the report says what was not looked for. */
void warn_of_unserved(const struct ranktap_channel *channel, const char *option, const char *text);
/* For what this rank finds: it goes in the profiles, and whoever writes them prints it. */
void warn_for_rank(const struct ranktap_channel *channel, const char *text);
/* For a request that leads to no profile which could hold a warning: rank 0 prints it now. */
void runtime_say_now(const char *text);
/* Prints the warnings that are waiting, if `speak`. Returns whether there was anything. */
bool runtime_print_warnings(bool speak);
bool runtime_has_unprinted(void);
/* True the first time that it is given a text. */
bool runtime_first_mention(const char *text);
/* Adds a note of one row, whose fields are strings; the list ends with NULL. */
void runtime_note(const struct ranktap_channel *channel, const char *keyword, ...)
    __attribute__((sentinel));
void runtime_add_note(const struct ranktap_channel *channel, struct text *rows);

/* The rank and size that the launcher's environment gives, else 0 and 1. Needs no lock. */
bool runtime_launcher_rank(uint32_t *rank, uint32_t *size);
