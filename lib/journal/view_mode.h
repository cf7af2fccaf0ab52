/* A mode's share in turning a journal into a profile. lib/modes/NAME/view/ defines NAME_view.
 *
 * It runs in the job, and in the command for a run that did not finish. So it goes by the journal
 * alone, and does nothing if the mode left nothing there. */
#pragma once

#include "journal/row_sites.h"
#include "journal/stack_reader.h"

/* One rank's profile in the making. */
struct view_context {
    struct profile *profile;
    const struct journal_contents *contents;
    const struct channel_notes *notes;
    struct destination *destinations; /* Of each of the journal's nodes. */
    const uint64_t *ticks;            /* Of each too, with its open visit. */
    struct stack_reader stacks;
    struct map site_rows; /* From the key of a call's node to its row of TABLE_CALLSITES. */
    uint64_t priced_ns;   /* Modes add what their recording costs, where the job cannot time it. */
};

/* Any hook may be NULL. They are listed in the order in which they run. */
struct view_mode {
    /* For a row of the journal that the mode places itself. Gives the codes that its name needs, up
     * to ROW_SITE_DEPTH, and returns how many. Returns 0 for all other nodes. */
    uint32_t (*row_codes)(const struct listed_node *row, uint64_t *codes);
    /* Sets the destinations of those rows. Their values are then added like all others. */
    void (*place_rows)(struct view_context *view);
    /* May rewrite each sampled stack as it is read: see struct stack_reader. */
    stack_tidier *tidy_stack;
    void (*add_tables)(struct view_context *view);
    /* For what builds on other modes' tables. */
    void (*complete_tables)(struct view_context *view);
};

/* Each of these runs one hook of every mode. */
uint32_t view_modes_row_codes(const struct listed_node *row, uint64_t *codes);
void view_modes_place_rows(struct view_context *view);
stack_tidier view_modes_tidy_stack;
/* Runs complete_tables too. */
void view_modes_add_tables(struct view_context *view);
