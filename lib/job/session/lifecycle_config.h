/* Starts, checks and writes the config that the environment gives. Its channels are called
 * automatic, unlike those of a ConfigManager. These need the runtime's lock, except where noted. */
#pragma once

#include "job/core/channel.h"
#include "job/core/runtime.h"

/* Reads the environment and starts its config, the first time. */
void lifecycle_configure(void);
/* The program is about to start a thread. Takes the lock itself. */
void lifecycle_thread_starting(void);
/* Ends the automatic channels and starts those of `text`, if that is a different config. Returns
 * whether it did. */
bool lifecycle_replace_config(const char *text);

/* The config from the environment, or NULL. */
const char *lifecycle_config(void);
bool lifecycle_config_was_read(void);
/* Whether that config has this rank meet the others at MPI_Init. */
bool lifecycle_wants_meeting(void);
/* Whether some channel of that config could not be opened on this rank. */
bool lifecycle_lacks_a_channel(void);
/* Tells the user what is wrong with a config string, and notes it for `channel` (NULL: all). */
void lifecycle_tell_problems(const struct spec *spec, const char *source,
                             const struct ranktap_channel *channel);

/* Checks the outputs and prints the warnings. Returns true if RANKTAP_STRICT stops the job. */
bool lifecycle_ready(void);
/* For a job that stops: removes its files and, if `speak`, explains why. */
void lifecycle_give_up(bool speak);
/* Prints this rank's warnings, and that the job stops. */
void lifecycle_explain_stop(void);

/* Writes and ends the automatic channels. `when` is for the warning about regions still open. */
void lifecycle_write_outputs(const char *when);
