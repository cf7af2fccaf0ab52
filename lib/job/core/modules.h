/* Turns addresses into codes (journal/format.h), which mean the same in every process and after a
 * library is closed. */
#pragma once

#include "base/text.h"
#include "journal/format.h"

#include <stdbool.h>

/* These are safe in a signal handler. The address must be on the calling thread's stack of
 * calls, so that its library stays loaded. */
uint64_t modules_code(uintptr_t address);
/* Whether the code's module can never be unloaded. */
bool modules_came_with_program(uint64_t code);
/* Whether its addresses are kept from other modules, so that the name of one stays true. A dlclose
 * that passes our wrapper, or races with a dlopen, escapes that: keep no pointer on this alone. */
bool modules_owns_addresses(uint64_t code);
bool modules_is_fortran_binding(uint64_t code);
/* Never so for the static library, which is part of the program's file. */
bool modules_is_ranktap(uint64_t code);
/* Whether it is in one of ranktap's FORWARDING wrappers. */
bool modules_is_forwarding(uint64_t code);
/* The path that the loader was given, which is empty for the program. */
const char *modules_path(uint64_t code);

/* Describes the code's module in the journal, the first time. Thread-safe. */
void modules_note(uint64_t code);
/* The same by journal_add_last_note, and so safe in a signal handler. */
void modules_note_last(uint64_t code);
/* Adds what code_module would give, or nothing for a code that has no module. */
void modules_add_name(struct text *text, uint64_t code);

/* For dlclose's wrapper. Where that is in force, libraries that are opened as the program runs own
 * their addresses too, which stay reserved once they have been unloaded. */
void modules_notice_closing(void);

bool modules_names_fortran_binding(const char *path);
