#include "modes/sampling/atomics.h"

#include <string.h>

enum { LOCK_PREFIX = 0xf0, ESCAPE = 0x0f, NO_LENGTH = -100 };

/* The length of an operand in memory, from its ModRM byte on. Two bytes must be readable. */
static int operand_length(const uint8_t *operand) {
    int mode = operand[0] >> 6, base = operand[0] & 7;
    bool has_index = base == 4;
    if (mode == 3) /* A register. */
        return NO_LENGTH;

    bool is_absolute = mode == 0 && (has_index ? operand[1] & 7 : base) == 5;
    if (is_absolute || mode == 2)
        return 1 + has_index + 4;
    return 1 + has_index + mode;
}

/* Of an instruction that follows a lock prefix. Five bytes must be readable. */
static int update_length(const uint8_t *start) {
    const uint8_t *opcode = start + ((start[0] & 0xf0) == 0x40); /* After any REX prefix. */
    int prefixes = (int)(opcode - start);

    switch (opcode[0]) {
    case ESCAPE: /* cmpxchg and xadd. */
        return opcode[1] == 0xb1 || opcode[1] == 0xc1 ? prefixes + 2 + operand_length(opcode + 2)
                                                      : NO_LENGTH;
    case 0x01: /* add, or, and, sub and xor of a register; inc and dec. */
    case 0x09:
    case 0x21:
    case 0x29:
    case 0x31:
    case 0xff:
        return prefixes + 1 + operand_length(opcode + 1);
    case 0x83: /* The same with a constant of one byte, or of four. */
        return prefixes + 1 + operand_length(opcode + 1) + 1;
    case 0x81:
        return prefixes + 1 + operand_length(opcode + 1) + 4;
    default:
        return NO_LENGTH;
    }
}

/* Instructions cannot be read backwards, so this tries each start. */
bool atomic_ends_with(const uint8_t bytes[ATOMIC_LONGEST_BYTES]) {
    uint8_t padded[ATOMIC_LONGEST_BYTES + 5] = {0};
    memcpy(padded, bytes, ATOMIC_LONGEST_BYTES);

    for (int start = 0; start < ATOMIC_LONGEST_BYTES; start++) {
        if (padded[start] == LOCK_PREFIX &&
            start + 1 + update_length(&padded[start + 1]) == ATOMIC_LONGEST_BYTES)
            return true;
    }

    return false;
}
