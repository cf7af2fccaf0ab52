#include "os/unwind.h"

#include "os/unwind_cpu.h"
#include "os/unwind_tables.h"

#include <errno.h>
#include <string.h>

/* The operations of DWARF 5, section 2.5. */
/* clang-format off */
enum {
    OP_DEREF = 6, OP_BYTE = 8, OP_UNSIGNED = 0x10, OP_SIGNED, OP_AND = 0x1a, OP_MINUS = 0x1c,
    OP_TIMES = 0x1e, OP_PLUS = 0x22, OP_PLUS_CONSTANT, OP_SHIFT_LEFT, OP_AT_LEAST = 0x2a,
    OP_LITERAL = 0x30, OP_REGISTER = 0x70, OP_ANY_REGISTER = 0x92
};
/* clang-format on */

void unwind_from_signal(struct unwind *walk, const ucontext_t *context) {
    *walk = (struct unwind){.interrupted = true};
    cpu_read_context(walk->registers, context);
}

void unwind_from_waiting(struct unwind *walk, uintptr_t stack_pointer, uintptr_t instruction,
                         uintptr_t *page_copy) {
    *walk = (struct unwind){.interrupted = true, .page_copy = page_copy};
    walk->registers[UNWIND_SP] = stack_pointer;
    walk->registers[UNWIND_PC] = instruction;
}

static bool is_binary(uint8_t code) {
    return code == OP_AND || code == OP_PLUS || code == OP_MINUS || code == OP_TIMES ||
           code == OP_AT_LEAST || code == OP_SHIFT_LEFT;
}

/* The value of an operation that takes nothing from the stack. False if it is of another kind. */
static bool read_operand(const struct unwind *walk, uint8_t code, const uint8_t **at,
                         uintptr_t *value) {
    if (code >= OP_LITERAL && code < OP_LITERAL + 32) {
        *value = code - OP_LITERAL;
    } else if (code == OP_BYTE) {
        *value = *(*at)++;
    } else if (code == OP_UNSIGNED || code == OP_SIGNED) {
        *value = (uintptr_t)dwarf_read_number(at, code == OP_SIGNED ? SLEB : ULEB);
    } else if (code == OP_ANY_REGISTER || (code >= OP_REGISTER && code < OP_REGISTER + 32)) {
        uint64_t number =
            (uint64_t)(code == OP_ANY_REGISTER ? dwarf_read_number(at, ULEB) : code - OP_REGISTER);
        *value = number < CPU_REGISTERS ? walk->registers[number] : cpu_special_register(number);
        *value += (uintptr_t)dwarf_read_number(at, SLEB);
    } else {
        return false;
    }
    return true;
}

static uintptr_t apply_binary(uint8_t code, uintptr_t left, uintptr_t right) {
    switch (code) {
    case OP_AND:
        return left & right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_TIMES:
        return left * right;
    case OP_AT_LEAST:
        return left >= right;
    default:
        return left << (right & 63);
    }
}

/* The operations that compilers use for realigned stacks, vectors, linkage stubs and signal frames.
 */
static bool evaluate(struct unwind *walk, const uint8_t *at, uintptr_t *result) {
    uintptr_t stack[8];
    size_t depth = 0;
    int64_t length = dwarf_read_number(&at, ULEB);

    for (const uint8_t *end = at + length; at < end;) {
        uint8_t code = *at++;
        uintptr_t value, right = depth ? stack[depth - 1] : 0;
        if (code == OP_PLUS_CONSTANT && depth) {
            value = stack[--depth] + (uintptr_t)dwarf_read_number(&at, ULEB);
        } else if (code == OP_DEREF && depth && unwind_read_stack(walk, right, &value)) {
            depth--;
        } else if (depth > 1 && is_binary(code)) {
            uintptr_t left = stack[depth -= 2];
            value = apply_binary(code, left, right);
        } else if (!read_operand(walk, code, &at, &value)) {
            return false;
        }

        if (depth == COUNT_OF(stack))
            return false;
        *result = stack[depth++] = value;
    }

    return depth > 0;
}

/* A register's value in the caller, or 0 if it is lost. */
static uintptr_t callers_value(struct unwind *walk, const struct unwind_entry *entry,
                               struct rule rule, uintptr_t frame) {
    uintptr_t place = frame + (uintptr_t)rule.value, value = 0;
    if (rule.kind == IN_REGISTER && (uint32_t)rule.value < CPU_REGISTERS)
        return walk->registers[rule.value];

    if (rule.kind == AT_OFFSET ||
        (rule.kind == AT_EXPRESSION && evaluate(walk, entry->own + rule.value, &place)))
        unwind_read_stack(walk, place, &value);
    return value;
}

static const uint8_t saved_registers[] = {CPU_SAVED_REGISTERS};

static struct frame_layout layout_of(const struct rules *rules) {
    struct frame_layout layout = {.offset = rules->offset, .base = (uint8_t)rules->base};
    for (size_t i = 0, slot = 0; i <= CPU_RETURN; i++) {
        struct rule rule = rules->registers[i];
        bool has_slot = i == saved_registers[slot];
        if (has_slot && rule.kind == AT_OFFSET && rule.value % 8 == 0 && rule.value < 0 &&
            rule.value >= 8 * INT16_MIN)
            layout.saved[slot] = (int16_t)(rule.value / 8);
        else if (rule.kind != UNCHANGED || i == CPU_RETURN || rules->base < 0)
            return (struct frame_layout){0};

        slot += has_slot;
    }

    return layout;
}

/* The last part of a step, once the other registers are the caller's. */
static bool arrive(struct unwind *walk, uintptr_t frame) {
    walk->registers[UNWIND_SP] = frame;
    walk->registers[UNWIND_PC] = cpu_plain_address(walk->registers[CPU_RETURN]);
    walk->lost_stack_pointer = false;
    return walk->registers[UNWIND_PC] != 0;
}

bool unwind_step_by(struct unwind *walk, const struct frame_layout *layout) {
    if (walk->lost_stack_pointer)
        return unwind_step(walk);

    uintptr_t frame = walk->registers[layout->base] + (uintptr_t)layout->offset;
    if (frame <= walk->registers[UNWIND_SP])
        return false;

    for (size_t i = 0; i < COUNT_OF(saved_registers); i++) {
        uintptr_t *value = &walk->registers[saved_registers[i]];
        if (layout->saved[i] &&
            !unwind_read_stack(walk, frame + (uintptr_t)(8L * layout->saved[i]), value))
            *value = 0;
    }

    walk->return_place = frame + (uintptr_t)(8L * layout->saved[UNWIND_SAVED_COUNT - 1]);
    walk->interrupted = false;
    return arrive(walk, frame);
}

/* Where the frame ends, which is its caller's stack pointer. */
static bool find_frame_end(struct unwind *walk, const struct unwind_entry *entry,
                           const struct rules *rules, uintptr_t *end) {
    /* A frame pointer holds the place where the caller's was saved. */
    if (walk->lost_stack_pointer) {
        *end = walk->registers[UNWIND_FP] - (uintptr_t)rules->registers[UNWIND_FP].value;
        return rules->registers[UNWIND_FP].kind == AT_OFFSET;
    }

    if (rules->base >= 0 && rules->base < CPU_REGISTERS) {
        *end = walk->registers[rules->base] + (uintptr_t)rules->offset;
        return true;
    }
    return rules->base == -1 && evaluate(walk, entry->own + rules->offset, end);
}

/* Every step must lead up the stack, or a walk through nonsense might never end. A leaf may have no
 * frame, but only an interrupted function can be one. */
static bool leads_outwards(const struct unwind *walk, const struct rules *rules, uintptr_t frame) {
    int32_t returns = rules->registers[CPU_RETURN].kind;
    if (returns == UNCHANGED)
        return walk->interrupted && frame >= walk->registers[UNWIND_SP];
    return returns == IN_REGISTER || frame > walk->registers[UNWIND_SP];
}

bool unwind_step(struct unwind *walk) {
    struct unwind_entry entry;
    struct rules rules;
    uintptr_t address = unwind_address(walk), frame = 0, next[CPU_REGISTERS];

    walk->layout.base = 0;
    walk->fixed_size = false;
    walk->return_place = 0;
    bool is_described = unwind_find_entry(address, &entry);
    if ((!is_described || entry.is_signal_frame) && cpu_step_without_tables(walk))
        return true;
    if (!is_described || !unwind_find_rules(&entry, address, &rules))
        return false;

    if (walk->page_copy && !entry.is_signal_frame && cpu_recover_waiting(walk, &entry, &rules))
        return true;
    if (!find_frame_end(walk, &entry, &rules, &frame) ||
        !(entry.is_signal_frame || leads_outwards(walk, &rules, frame)))
        return false;

    for (int i = 0; i < CPU_REGISTERS; i++)
        next[i] = rules.registers[i].kind == UNCHANGED
                      ? walk->registers[i]
                      : callers_value(walk, &entry, rules.registers[i], frame);
    memcpy(walk->registers, next, sizeof next);

    if (rules.registers[CPU_RETURN].kind == AT_OFFSET)
        walk->return_place = frame + (uintptr_t)rules.registers[CPU_RETURN].value;
    walk->interrupted = entry.is_signal_frame;
    if (!entry.is_signal_frame)
        walk->layout = layout_of(&rules);
    walk->fixed_size = rules.base == UNWIND_SP;
    return arrive(walk, frame);
}

bool unwind_leave_bad_call(struct unwind *walk) { return cpu_return_at_once(walk); }

OUT_OF_LINE bool unwind_is_in_signal_handler(void) {
    enum { NEAREST_CALLERS = 32 };
    struct unwind walk;
    int saved_errno = errno;
    bool found = false;

    unwind_from_here(&walk);
    for (int steps = 0; !found && steps < NEAREST_CALLERS && unwind_step(&walk); steps++)
        found = walk.interrupted;

    errno = saved_errno;
    return found;
}
