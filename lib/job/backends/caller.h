/* What an entry passes on, and where the program's call returns to. */
#pragma once

#include "os/cpu.h"

typedef uintptr_t word;
typedef void (*any_function)(void);

#if CPU_IS_PORTED
/* Entries jump, so every wrapper has the program's own return address. */
#define ENTRY_NOTE_CALLER() ((void)0)
#define ENTRY_CALLER() CPU_CALLER()
#else
/* Elsewhere, as on POWER, compilers cannot jump through a pointer. Each way in notes the address.
 */
extern INTERNAL THREAD_LOCAL const void *entry_caller;
#define ENTRY_NOTE_CALLER() (entry_caller = CPU_CALLER())
#define ENTRY_CALLER() entry_caller
#endif
