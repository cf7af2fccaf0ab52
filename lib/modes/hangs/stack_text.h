/* A stack with its names, and how verdicts show it. */
#pragma once

#include "modes/hangs/verdict.h"

struct shown_frame {
    char *function;       /* Owns the other two. */
    const char *location; /* FILE:LINE, or "". */
    const char *module;   /* A file's name, or "". */
    bool is_users;
};

/* Start from {0}. */
struct named_stack {
    ARRAY(struct shown_frame) frames; /* Innermost first. */
    /* Of a sample: the innermost frames that kept changing, and the first of which only the line
     * did. */
    uint32_t changing_frames, first_stable_function;
    const char *changed_file; /* One that could not give its names, or NULL. */
    bool failed;
};

/* Adds the lines that code_add_frames gives, of code in the file `module`. */
void stack_add_frames(struct named_stack *stack, const char *lines, const char *module);
void stack_free(struct named_stack *stack);

/* The outermost of the library's frames above the user's code: what that called. Or NULL. */
const struct shown_frame *stack_called_function(const struct named_stack *stack);
/* Whether a function above the user's code matches one of these patterns, which end with NULL. */
bool stack_has_called(const struct named_stack *stack, const char *const *patterns);
bool stack_has_user_code(const struct named_stack *stack);

/* Adds "newton < main (stuck.c:15)", which is the same for threads that are in the same loop. */
void stack_add_place(struct text *text, const struct named_stack *stack);
/* Adds indented lines, in which each stretch of library code is cut to its ends. */
void stack_add_lines(struct text *details, const struct named_stack *stack);
/* Gives the verdict its code: the user's function that the thread has stayed in. If names are
 * missing, it says why at the end of the evidence. */
void stack_set_code(const struct named_stack *stack, struct verdict *verdict);
