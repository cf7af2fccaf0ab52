/* Reads .eh_frame: how a function's frame is laid out at one of its instructions. Safe in a signal
 * handler. */
#pragma once

#include "os/cpu.h"

#include <stdbool.h>

/* How numbers are encoded. */
/* clang-format off */
enum { WORD, ULEB, U16, U32, U64, SLEB = 9, S16, S32, S64, PC_RELATIVE = 0x10, INDEX_RELATIVE = 0x30 };
/* clang-format on */

enum rule_kind { UNCHANGED, LOST, AT_OFFSET, IN_REGISTER, AT_EXPRESSION };

/* Expressions are kept as distances from the function's entry, to spare the signal's stack. */
struct rule {
    int32_t kind, value;
};

struct rules {
    struct rule registers[CPU_REGISTERS];
    int32_t base; /* The register that the frame's address is an offset from; -1: an expression. */
    int32_t offset;
};

struct unwind_entry {
    const uint8_t *common, *common_end, *own, *own_end; /* Two runs of instructions. */
    uintptr_t start;
    int64_t code_unit, data_unit;
    bool is_signal_frame;
};

int64_t dwarf_read_number(const uint8_t **at, unsigned encoding);

/* In an .eh_frame_hdr, the last function that starts at or before `distance`, or NULL. It is two
 * numbers: its start and its entry. Like `distance`, they count from `index`. */
const int32_t *unwind_search_index(const uint8_t *index, int64_t distance);

/* The entry of the function that holds the address. */
bool unwind_find_entry(uintptr_t address, struct unwind_entry *entry);
/* False if the entry has an instruction that is not known. */
bool unwind_find_rules(const struct unwind_entry *entry, uintptr_t address, struct rules *rules);
