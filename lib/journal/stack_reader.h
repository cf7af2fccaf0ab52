/* Reads a journal's sampled stacks and call sites as named frames. */
#pragma once

#include "journal/code.h"
#include "journal/frame_names.h"
#include "journal/view_values.h"

struct sampled_stack {
    const struct named_frame *frames; /* Innermost first. Valid until the reader's next use. */
    uint32_t depth;
    uint64_t ns;
    uint32_t region; /* The profile's node that it was taken in. */
    bool in_mpi;     /* The first frame is then the call. */
    bool on_main_thread, on_mpi_thread;

    /* A tidier sets these. */
    bool in_team, is_idle;
    const char *runtime_metric; /* The metric for the time that a runtime takes to divide work. */
};

/* May change the stack's `frames`, and shorten it. New names go in `strings`. */
typedef void stack_tidier(struct sampled_stack *stack, struct profile *strings,
                          struct named_frame *frames);

/* Set the first five fields, and then call stack_reader_open. */
struct stack_reader {
    struct profile *profile; /* It notes a lack of memory. */
    const struct journal_contents *contents;
    const struct destination *destinations;
    struct frame_names *names;
    stack_tidier *tidy;

    struct code_notes notes;
    ARRAY(struct named_frame) stack; /* Of the latest sample or site, innermost first. */
    struct map frame_at;             /* The offsets of the journal's frames. */
    struct map first_named;          /* From a code to its frames in `names`. */
};

void stack_reader_open(struct stack_reader *reader, uint32_t channel);
/* Warns in the profile of files that could not be read. */
void stack_reader_close(struct stack_reader *reader);

/* Reads the stack that ends in the frame at that offset. False if the profile leaves it out. */
bool stack_reader_read_sample(struct stack_reader *reader, uint32_t leaf_offset,
                              struct sampled_stack *sample);
/* Passes on each stack that has time. */
void stack_reader_visit_samples(struct stack_reader *reader,
                                void (*visit)(void *state, const struct sampled_stack *sample),
                                void *state);
/* Leaves the frames in `stack`. */
void stack_reader_read_site(struct stack_reader *reader, const struct code_site *site);
