#include "os/unwind_tables.h"

#include "os/object_at.h"

#include <string.h>

/* The instructions of DWARF 5, section 6.4.2. Arm's SIGNS_RETURN can be ignored, since taking the
 * signature off an address that has none does no harm. */
/* clang-format off */
enum {
    NOP, ADVANCE_1 = 2, ADVANCE_2, ADVANCE_4, OFFSET_EXTENDED, RESTORE_EXTENDED, UNDEFINED,
    SAME_VALUE, REGISTER, REMEMBER, RECALL, DEF_CFA, DEF_CFA_REGISTER, DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION, EXPRESSION, OFFSET_EXTENDED_SIGNED, SIGNS_RETURN = 0x2d, ARGS_SIZE,
    ADVANCE = 0x40, OFFSET = 0x80, RESTORE = 0xc0
};
/* clang-format on */

int64_t dwarf_read_number(const uint8_t **at, unsigned encoding) {
    static const uint8_t widths[16] = {
        [WORD] = 8, [U16] = 2, [U32] = 4, [U64] = 8, [S16] = 2, [S32] = 4, [S64] = 8};
    uint64_t value = 0;
    unsigned bits = 0, width = widths[encoding & 15];

    for (bool more = true; more && bits < 64; bits += width ? 8 : 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(width ? byte : byte & 0x7f) << bits;
        more = width ? bits + 8 < width * 8 : byte & 0x80;
    }

    if (encoding & 8 && bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

const int32_t *unwind_search_index(const uint8_t *index, int64_t distance) {
    if (!index || index[0] != 1 || (index[1] & 15) != S32 || index[2] != U32 ||
        index[3] != (INDEX_RELATIVE | S32))
        return NULL;

    const int32_t *table = (const int32_t *)(index + 12);
    size_t low = 0, high = *(const uint32_t *)(index + 8);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table[2 * middle] <= distance)
            low = middle + 1;
        else
            high = middle;
    }

    return low ? &table[2 * (low - 1)] : NULL;
}

/* Returns how the function's entry encodes addresses, or -1. */
static int read_common_entry(const uint8_t *at, struct unwind_entry *entry) {
    int64_t length = dwarf_read_number(&at, U32);
    entry->common_end = at + length;

    const char *letters = (const char *)at + 5;
    int encoding = -1;
    if (length == UINT32_MAX || *letters != 'z')
        return -1;

    at = (const uint8_t *)letters + strlen(letters) + 1;
    entry->code_unit = dwarf_read_number(&at, ULEB);
    entry->data_unit = dwarf_read_number(&at, SLEB);

    if (*at++ != CPU_RETURN)
        return -1;

    length = dwarf_read_number(&at, ULEB);
    entry->common = at + length;

    while (*++letters) {
        uint8_t byte = strchr("RLP", *letters) ? *at++ : 0;
        encoding = *letters == 'R' ? byte : encoding;
        entry->is_signal_frame |= *letters == 'S';
        if (*letters == 'P')
            dwarf_read_number(&at, byte);
    }

    return encoding;
}

bool unwind_find_entry(uintptr_t address, struct unwind_entry *entry) {
    struct loaded_object object;
    if (!object_at(address, &object))
        return false;

    const int32_t *found =
        unwind_search_index(object.frame_index, (int64_t)(address - (uintptr_t)object.frame_index));
    const uint8_t *at = found ? (const uint8_t *)object.frame_index + found[1] : NULL;
    int64_t length = at ? dwarf_read_number(&at, U32) : UINT32_MAX;
    if (length == UINT32_MAX)
        return false;

    *entry = (struct unwind_entry){.own_end = at + length};
    int64_t back = dwarf_read_number(&at, U32);
    int encoding = read_common_entry(at - 4 - back, entry);
    if (encoding < 0 || (encoding & 0xf0) != PC_RELATIVE)
        return false;

    entry->start = (uintptr_t)at;
    entry->start += (uintptr_t)dwarf_read_number(&at, (unsigned)encoding);

    uintptr_t size = (uintptr_t)dwarf_read_number(&at, (unsigned)encoding);
    length = dwarf_read_number(&at, ULEB);
    entry->own = at + length;
    return address - entry->start < size;
}

static int32_t skip_expression(const uint8_t **at, const struct unwind_entry *entry) {
    int32_t place = (int32_t)(*at - entry->own);
    int64_t length = dwarf_read_number(at, ULEB);
    *at += length;
    return place;
}

/* The instructions that set one register's rule. False for any that is not known. */
static bool set_rule(struct rules *rules, const struct rules *initial,
                     const struct unwind_entry *entry, uint8_t code, const uint8_t **at) {
    uint64_t number = code & 0xc0 ? code & 0x3f : (uint64_t)dwarf_read_number(at, ULEB);
    struct rule rule = {UNCHANGED, 0};
    code = code & 0xc0 ? code & 0xc0 : code;

    if (code == OFFSET || code == OFFSET_EXTENDED || code == OFFSET_EXTENDED_SIGNED)
        rule = (struct rule){
            AT_OFFSET,
            (int32_t)(dwarf_read_number(at, code == OFFSET_EXTENDED_SIGNED ? SLEB : ULEB) *
                      entry->data_unit)};
    else if (code == RESTORE || code == RESTORE_EXTENDED)
        rule = number < CPU_REGISTERS ? initial->registers[number] : rule;
    else if (code == REGISTER)
        rule = (struct rule){IN_REGISTER, (int32_t)dwarf_read_number(at, ULEB)};
    else if (code == EXPRESSION)
        rule = (struct rule){AT_EXPRESSION, skip_expression(at, entry)};
    else if (code == UNDEFINED)
        rule.kind = LOST;
    else if (code != SAME_VALUE)
        return false;

    if (number < CPU_REGISTERS)
        rules->registers[number] = rule;
    return true;
}

static int64_t read_advance(const uint8_t **at, uint8_t code) {
    if (code == ADVANCE_1)
        return *(*at)++;
    return dwarf_read_number(at, code == ADVANCE_2 ? U16 : U32);
}

/* Runs instructions until they pass `distance` bytes into the function. */
static bool run_instructions(struct rules *rules, const struct unwind_entry *entry,
                             const uint8_t *at, const uint8_t *end, int64_t distance) {
    struct rules initial = *rules, remembered[2];
    unsigned depth = 0;
    while (at < end && distance >= 0) {
        uint8_t code = *at++;
        if ((code & 0xc0) == ADVANCE) {
            distance -= (code & 0x3f) * entry->code_unit;
        } else if (code >= ADVANCE_1 && code <= ADVANCE_4) {
            distance -= read_advance(&at, code) * entry->code_unit;
        } else if (code == REMEMBER && depth < COUNT_OF(remembered)) {
            remembered[depth++] = *rules;
        } else if (code == RECALL && depth) {
            *rules = remembered[--depth];
        } else if (code >= DEF_CFA && code <= DEF_CFA_OFFSET) {
            rules->base =
                code == DEF_CFA_OFFSET ? rules->base : (int32_t)dwarf_read_number(&at, ULEB);
            rules->offset =
                code == DEF_CFA_REGISTER ? rules->offset : (int32_t)dwarf_read_number(&at, ULEB);
        } else if (code == DEF_CFA_EXPRESSION) {
            rules->base = -1;
            rules->offset = skip_expression(&at, entry);
        } else if (code == ARGS_SIZE) {
            dwarf_read_number(&at, ULEB);
        } else if (code != NOP && code != SIGNS_RETURN &&
                   !set_rule(rules, &initial, entry, code, &at)) {
            return false;
        }
    }

    return true;
}

bool unwind_find_rules(const struct unwind_entry *entry, uintptr_t address, struct rules *rules) {
    *rules = (struct rules){.base = CPU_REGISTERS, .registers[CPU_PC].kind = LOST};
    return run_instructions(rules, entry, entry->common, entry->common_end, INT64_MAX) &&
           run_instructions(rules, entry, entry->own, entry->own_end,
                            (int64_t)(address - entry->start));
}
