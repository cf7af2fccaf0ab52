/* What a journal says of the program's code: modules, call sites, and the names of addresses. */
#pragma once

#include "journal/contents.h"

struct code_site {
    uint32_t first, depth; /* In `site_codes`. */
};

struct code_notes {
    ARRAY(char *) modules; /* See code_module. */
    ARRAY(struct code_site) sites;
    ARRAY(uint64_t) site_codes;
    struct map module_index, site_index;
    uint64_t period_ns; /* 0 unless the channel samples. */
    uint32_t site_depth;
    bool callpath, by_function, by_module, by_line;
    bool in_tree; /* The stacks go in the call tree too. */
    bool failed;
};

void code_notes_read(struct code_notes *notes, const struct journal_contents *contents,
                     uint32_t channel);
void code_notes_free(struct code_notes *notes);
/* "BUILD_ID PATH" of the code's module, or NULL. For a script's line it names the function, as
 * code_add_script_module does. */
const char *code_module(const struct code_notes *notes, uint64_t code);
/* The file's path or name in that, or a script's language, or "". */
const char *code_file_path(const char *module);
const char *code_file_name(const char *module);
/* Adds "\tFUNCTION\tFILE\tLANGUAGE". */
void code_add_script_module(struct text *text, const char *function, const char *file,
                            const char *language);

/* Names, kept as a profile's tables so that ranks can merge and send them: a row for each module,
 * beneath it one for each offset, and beneath that the frames there, if they are known. */
struct code_names {
    struct profile *known; /* May be NULL. */
    /* As in modes/sampling/symbols.h. If it is NULL, names that are not known stay so. */
    bool (*describe)(const char *path, const char *build_id, uint64_t offset, struct text *frames,
                     struct error *error);
    /* False if `describe` fails for every file. Set along with it. */
    bool (*can_describe)(void);
};

/* A line before the frames of an address that follows an atomic instruction. */
#define CODE_AFTER_ATOMIC "(atomic)\t\n"

/* What views use. Not thread-safe, except between the lanes of os/parallel.h. */
extern struct code_names code_names;

/* The code's row in such a list, which is added if need be. PROFILE_NONE if it is in no file. */
uint32_t code_list_row(struct profile *list, const char *module, uint64_t code);
/* Finds the frames of the rows whose files are to be had here. */
void code_name_all(struct profile *list);
/* Whether the code has no name because its file is gone, or is not the one that ran. */
bool code_lacks_file(const char *module, uint64_t code);
/* Whether a sample there was taken during an atomic instruction. */
bool code_follows_atomic(const char *module, uint64_t code);
/* Adds MODULE+0xOFFSET. */
void code_add_offset(struct text *text, const char *module, uint64_t code);
/* Adds lines "FUNCTION\tFILE:LINE", innermost first. Without a name, the function is
 * MODULE+0xOFFSET. A file that cannot be read leaves a warning in code_names.known. */
void code_add_frames(struct text *frames, const char *module, uint64_t code);
/* Copies those warnings. */
void code_add_warnings(struct profile *profile);
