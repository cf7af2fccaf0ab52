/* The MPI calls that verdicts speak of. Equal ones of all ranks are kept once, and are named only
 * when they are shown. */
#pragma once

#include "journal/code.h"
#include "modes/hangs/verdict.h"

#define CALL_SITE_NONE UINT32_MAX

struct call_site {
    const char *call;   /* "MPI_Recv" */
    const char *module; /* As from code_module; may be NULL. */
    uint64_t code;
    const char *function, *location; /* NULL until it is named; then either may be "". */
};

/* Start from {0}. */
struct call_sites {
    ARRAY(struct call_site) all;
    struct map index;
    struct arena strings;
    bool failed;
};

/* For one journal. Set the first four, and leave the rest 0. */
struct site_reader {
    struct call_sites *sites;
    const struct journal_contents *contents;
    uint32_t channel;
    /* Inside the job, where offsets are those of this and not of the contents. Else NULL. */
    const char *own_journal;

    struct code_notes notes;
    bool has_notes;
    struct map known;
};

/* The number of the site whose node is at `offset`, or CALL_SITE_NONE. */
uint32_t site_reader_find(struct site_reader *reader, uint32_t offset);
/* That node, or NULL. */
const struct journal_node *site_reader_node(const struct site_reader *reader, uint32_t offset);
void site_reader_free(struct site_reader *reader);

uint32_t call_sites_add_named(struct call_sites *sites, const char *call, const char *function,
                              const char *location);
/* These accept CALL_SITE_NONE. The site is valid until another is added. */
const struct call_site *call_sites_name(struct call_sites *sites, uint32_t number);
/* Adds " in solve (a.c:12)", or nothing if that is not known. */
void call_sites_add_place(struct text *text, struct call_sites *sites, uint32_t number);
/* Adds "MPI_Recv in solve (a.c:12)". */
void call_sites_add_text(struct text *text, struct call_sites *sites, uint32_t number);
void call_sites_set_code(struct verdict *verdict, struct call_sites *sites, uint32_t number);
void call_sites_free(struct call_sites *sites);
