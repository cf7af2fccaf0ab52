/* What the parts of one runs_visit share. */
#pragma once

#include "journal/folder_index.h"
#include "journal/run.h"

struct search {
    const struct run_visitor *visitor;
    uint32_t answers;       /* Runs and errors so far. */
    struct sources on_node; /* The journals in the usual folders, read once. */
    struct sources loose;   /* Pieces that the user named, put together at the end. */

    /* These are keyed by the hash of a path. */
    struct map scanned; /* The folders whose journals are in `on_node`. */
    struct map visited; /* Outputs. */
    struct map merged;  /* The outputs whose one-rank files have been looked at. */

    struct folder_index beside_output; /* Of the latest output's folder. */
};

void search_begin(struct search *search, const struct run_visitor *visitor);
void search_end(struct search *search);

/* How many threads to read that many pieces with. */
uint32_t search_lanes_for(const struct search *search, uint32_t pieces);

void search_report_error(struct search *search, const char *message);
/* Gives the run to the visitor, if it has a profile, and frees that. */
void search_deliver(struct search *search, struct run *run);

/* Adds the user's journals in `folder` to `on_node`, once. `folder` may be NULL. */
void search_scan_node_folder(struct search *search, const char *folder);
/* Adds `path` to one of the search's maps. Returns false if it was there. */
bool search_is_new(struct map *seen, const char *path);
