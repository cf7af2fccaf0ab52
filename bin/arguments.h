/* Reads the options that the reporting subcommands share. Each says what is wrong itself. */
#pragma once

#include "tools/report/render.h"
#include "usage.h"

/* The index of `word`, in any letter case, among the choices of the option with that key; or -1. */
int arguments_choose(const struct usage *usage, int key, const char *word);
bool arguments_read_whole(const char *command, const char *option, const char *word, uint32_t least,
                          uint32_t *value);
/* Turns "5" or "5%" into 0.05, up to the share `most`, which may be INFINITY. */
bool arguments_read_share(const char *command, const char *option, const char *word, double most,
                          double *share);
/* The colour and width that suit standard output. */
struct render_options arguments_for_terminal(void);
