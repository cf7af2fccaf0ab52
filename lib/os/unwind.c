#include "os/unwind.h"

#include "os/tasks.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Pointer encodings, and the instructions of DWARF 5, sections 6.4.2 and 2.5. */
/* clang-format off */
enum { WORD, ULEB, U16, U32, U64, SLEB = 9, S16, S32, S64, PC_RELATIVE = 0x10, INDEX_RELATIVE = 0x30 };
enum {
    NOP, ADVANCE_1 = 2, ADVANCE_2, ADVANCE_4, OFFSET_EXTENDED, RESTORE_EXTENDED, UNDEFINED,
    SAME_VALUE, REGISTER, REMEMBER, RECALL, DEF_CFA, DEF_CFA_REGISTER, DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION, EXPRESSION, OFFSET_EXTENDED_SIGNED, ARGS_SIZE = 0x2e,
    ADVANCE = 0x40, OFFSET = 0x80, RESTORE = 0xc0
};
enum {
    OP_DEREF = 6, OP_AND = 0x1a, OP_PLUS = 0x22, OP_PLUS_CONSTANT, OP_SHIFT_LEFT, OP_AT_LEAST = 0x2a,
    OP_LITERAL = 0x30, OP_REGISTER = 0x70
};
/* clang-format on */

enum rule_kind { UNCHANGED, LOST, AT_OFFSET, IN_REGISTER, AT_EXPRESSION };

/* Expressions are kept as distances from the function's entry, to spare the signal's stack. */
struct rule {
    int32_t kind, value;
};

struct rules {
    struct rule registers[UNWIND_REGISTERS];
    int32_t base; /* The register that the frame's address is an offset from; -1: an expression. */
    int32_t offset;
};

struct entry {
    const uint8_t *common, *common_end, *own, *own_end; /* Two runs of instructions. */
    uintptr_t start;
    int64_t code_unit, data_unit;
    bool is_signal_frame;
};

bool unwind_find_object(uintptr_t address, struct loaded_object *object) {
#if UNWIND_WORKS
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map)
        return false;
    *object =
        (struct loaded_object){found.dlfo_link_map, found.dlfo_map_start, found.dlfo_eh_frame};
    return true;
#else
    (void)address, (void)object;
    return false;
#endif
}

void unwind_from_signal(struct unwind *walk, const ucontext_t *context) {
    *walk = (struct unwind){.interrupted = true};
#if UNWIND_WORKS
    static const int order[UNWIND_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int i = 0; i < UNWIND_REGISTERS; i++)
        walk->registers[i] = (uintptr_t)context->uc_mcontext.gregs[order[i]];
#else
    (void)context;
#endif
}

void unwind_from_waiting(struct unwind *walk, uintptr_t stack_pointer, uintptr_t instruction,
                         uintptr_t *page_copy) {
    *walk = (struct unwind){.interrupted = true, .page_copy = page_copy};
    walk->registers[UNWIND_SP] = stack_pointer;
    walk->registers[UNWIND_PC] = instruction;
}

static bool copy_page(const struct unwind *walk, uintptr_t address) {
    struct iovec to = {walk->page_copy, 4096}, from = {(void *)(address >> 12 << 12), 4096};
    return syscall(SYS_process_vm_readv, thread_id(), &to, 1, &from, 1, 0) == 4096;
}

/* Tests whether the address can be read, with an invalid sigprocmask: the kernel reads the mask
 * before it refuses the call, so the error is EFAULT or EINVAL, and nothing changes. */
static bool probe_page(uintptr_t address) {
    return syscall(SYS_rt_sigprocmask, -1, address, NULL, 8) != 0 && errno == EINVAL;
}

static bool can_read(struct unwind *walk, uintptr_t address) {
    if (address % 8 || address < 4096)
        return false;

    if (address >> 12 != walk->readable_page &&
        !(walk->page_copy ? copy_page(walk, address) : probe_page(address)))
        return false;

    walk->readable_page = address >> 12;
    return true;
}

__attribute__((no_sanitize("address", "thread"))) static bool
read_stack(struct unwind *walk, uintptr_t address, uintptr_t *value) {
    if (!can_read(walk, address))
        return false;
    *value = walk->page_copy ? walk->page_copy[address % 4096 / 8] : *(const uintptr_t *)address;
    return true;
}

static int64_t read_number(const uint8_t **at, unsigned encoding) {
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
static int read_common_entry(const uint8_t *at, struct entry *entry) {
    int64_t length = read_number(&at, U32);
    entry->common_end = at + length;

    const char *letters = (const char *)at + 5;
    int encoding = -1;
    if (length == UINT32_MAX || *letters != 'z')
        return -1;

    at = (const uint8_t *)letters + strlen(letters) + 1;
    entry->code_unit = read_number(&at, ULEB);
    entry->data_unit = read_number(&at, SLEB);

    if (*at++ != UNWIND_PC)
        return -1;

    length = read_number(&at, ULEB);
    entry->common = at + length;

    while (*++letters) {
        uint8_t byte = strchr("RLP", *letters) ? *at++ : 0;
        encoding = *letters == 'R' ? byte : encoding;
        entry->is_signal_frame |= *letters == 'S';
        if (*letters == 'P')
            read_number(&at, byte);
    }

    return encoding;
}

static bool find_entry(uintptr_t address, struct entry *entry) {
    struct loaded_object object;
    if (!unwind_find_object(address, &object))
        return false;

    const int32_t *found =
        unwind_search_index(object.frame_index, (int64_t)(address - (uintptr_t)object.frame_index));
    const uint8_t *at = found ? (const uint8_t *)object.frame_index + found[1] : NULL;
    int64_t length = at ? read_number(&at, U32) : UINT32_MAX;
    if (length == UINT32_MAX)
        return false;

    *entry = (struct entry){.own_end = at + length};
    int64_t back = read_number(&at, U32);
    int encoding = read_common_entry(at - 4 - back, entry);
    if (encoding < 0 || (encoding & 0xf0) != PC_RELATIVE)
        return false;

    entry->start = (uintptr_t)at;
    entry->start += (uintptr_t)read_number(&at, (unsigned)encoding);

    uintptr_t size = (uintptr_t)read_number(&at, (unsigned)encoding);
    length = read_number(&at, ULEB);
    entry->own = at + length;
    return address - entry->start < size;
}

static int32_t skip_expression(const uint8_t **at, const struct entry *entry) {
    int32_t place = (int32_t)(*at - entry->own);
    int64_t length = read_number(at, ULEB);
    *at += length;
    return place;
}

/* The instructions that set one register's rule. False for any that is not known. */
static bool set_rule(struct rules *rules, const struct rules *initial, const struct entry *entry,
                     uint8_t code, const uint8_t **at) {
    uint64_t number = code & 0xc0 ? code & 0x3f : (uint64_t)read_number(at, ULEB);
    struct rule rule = {UNCHANGED, 0};
    code = code & 0xc0 ? code & 0xc0 : code;

    if (code == OFFSET || code == OFFSET_EXTENDED || code == OFFSET_EXTENDED_SIGNED)
        rule = (struct rule){
            AT_OFFSET, (int32_t)(read_number(at, code == OFFSET_EXTENDED_SIGNED ? SLEB : ULEB) *
                                 entry->data_unit)};
    else if (code == RESTORE || code == RESTORE_EXTENDED)
        rule = number < UNWIND_REGISTERS ? initial->registers[number] : rule;
    else if (code == REGISTER)
        rule = (struct rule){IN_REGISTER, (int32_t)read_number(at, ULEB)};
    else if (code == EXPRESSION)
        rule = (struct rule){AT_EXPRESSION, skip_expression(at, entry)};
    else if (code == UNDEFINED)
        rule.kind = LOST;
    else if (code != SAME_VALUE)
        return false;

    if (number < UNWIND_REGISTERS)
        rules->registers[number] = rule;
    return true;
}

static int64_t read_advance(const uint8_t **at, uint8_t code) {
    if (code == ADVANCE_1)
        return *(*at)++;
    return read_number(at, code == ADVANCE_2 ? U16 : U32);
}

/* Runs instructions until they pass `distance` bytes into the function. */
static bool run_instructions(struct rules *rules, const struct entry *entry, const uint8_t *at,
                             const uint8_t *end, int64_t distance) {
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
            rules->base = code == DEF_CFA_OFFSET ? rules->base : (int32_t)read_number(&at, ULEB);
            rules->offset =
                code == DEF_CFA_REGISTER ? rules->offset : (int32_t)read_number(&at, ULEB);
        } else if (code == DEF_CFA_EXPRESSION) {
            rules->base = -1;
            rules->offset = skip_expression(&at, entry);
        } else if (code == ARGS_SIZE) {
            read_number(&at, ULEB);
        } else if (code != NOP && !set_rule(rules, &initial, entry, code, &at)) {
            return false;
        }
    }

    return true;
}

static uintptr_t apply_binary(uint8_t code, uintptr_t left, uintptr_t right) {
    switch (code) {
    case OP_AND:
        return left & right;
    case OP_PLUS:
        return left + right;
    case OP_AT_LEAST:
        return left >= right;
    default:
        return left << (right & 63);
    }
}

/* The operations that compilers use for realigned stacks, linkage stubs and signal frames. */
static bool evaluate(struct unwind *walk, const uint8_t *at, uintptr_t *result) {
    uintptr_t stack[8];
    size_t depth = 0;
    int64_t length = read_number(&at, ULEB);

    for (const uint8_t *end = at + length; at < end;) {
        uint8_t code = *at++;
        uintptr_t value, right = depth ? stack[depth - 1] : 0;
        if (code >= OP_LITERAL && code < OP_LITERAL + 32) {
            value = code - OP_LITERAL;
        } else if (code >= OP_REGISTER && code < OP_REGISTER + UNWIND_REGISTERS) {
            value = walk->registers[code - OP_REGISTER] + (uintptr_t)read_number(&at, SLEB);
        } else if (code == OP_PLUS_CONSTANT && depth) {
            value = stack[--depth] + (uintptr_t)read_number(&at, ULEB);
        } else if (code == OP_DEREF && depth && read_stack(walk, right, &value)) {
            depth--;
        } else if (depth > 1 && (code == OP_AND || code == OP_PLUS || code == OP_AT_LEAST ||
                                 code == OP_SHIFT_LEFT)) {
            uintptr_t left = stack[depth -= 2];
            value = apply_binary(code, left, right);
        } else {
            return false;
        }

        if (depth == COUNT_OF(stack))
            return false;
        *result = stack[depth++] = value;
    }

    return depth > 0;
}

/* A register's value in the caller, or 0 if it is lost. */
static uintptr_t callers_value(struct unwind *walk, const struct entry *entry, struct rule rule,
                               uintptr_t frame) {
    uintptr_t place = frame + (uintptr_t)rule.value, value = 0;
    if (rule.kind == IN_REGISTER && (uint32_t)rule.value < UNWIND_REGISTERS)
        return walk->registers[rule.value];

    if (rule.kind == AT_OFFSET ||
        (rule.kind == AT_EXPRESSION && evaluate(walk, entry->own + rule.value, &place)))
        read_stack(walk, place, &value);
    return value;
}

static const uint8_t saved_registers[] = {3, 6, 12, 13, 14, 15, UNWIND_PC};

static struct frame_layout layout_of(const struct rules *rules) {
    struct frame_layout layout = {.offset = rules->offset, .base = (uint8_t)rules->base};
    for (size_t i = 0, slot = 0; i < UNWIND_REGISTERS; i++) {
        struct rule rule = rules->registers[i];
        bool has_slot = i == saved_registers[slot];
        if (has_slot && rule.kind == AT_OFFSET && rule.value % 8 == 0 && rule.value < 0 &&
            rule.value >= 8 * INT8_MIN)
            layout.saved[slot] = (int8_t)(rule.value / 8);
        else if (rule.kind != UNCHANGED || i == UNWIND_PC || rules->base < 0)
            return (struct frame_layout){0};

        slot += has_slot;
    }

    return layout;
}

bool unwind_step_by(struct unwind *walk, const struct frame_layout *layout) {
    uintptr_t frame = walk->registers[layout->base] + (uintptr_t)layout->offset;
    if (frame <= walk->registers[UNWIND_SP])
        return false;

    for (size_t i = 0; i < COUNT_OF(saved_registers); i++) {
        uintptr_t *value = &walk->registers[saved_registers[i]];
        if (layout->saved[i] &&
            !read_stack(walk, frame + (uintptr_t)(8L * layout->saved[i]), value))
            *value = 0;
    }

    walk->registers[UNWIND_SP] = frame;
    walk->interrupted = false;
    return walk->registers[UNWIND_PC] != 0;
}

/* Whether the address follows a call instruction. */
static bool is_return_address(uintptr_t address) {
    enum { DIRECT_CALL = 0xe8, INDIRECT = 0xff, KIND_BITS = 0x38, CALL_KIND = 0x10, LONGEST = 7 };
    const uint8_t *next = (const uint8_t *)address;
    struct entry caller;
    if (!find_entry(address - 1, &caller))
        return false;

    for (uintptr_t length = 2; length <= LONGEST && length <= address - caller.start; length++) {
        const uint8_t *start = next - length;
        if ((length == 5 && start[0] == DIRECT_CALL) ||
            (start[0] == INDIRECT && (start[1] & KIND_BITS) == CALL_KIND))
            return true;
    }
    return false;
}

/* The N of the prologue's `sub $N, %rsp`, or 0. */
static uintptr_t local_bytes(const struct entry *entry, uintptr_t address) {
    enum { PROLOGUE_BYTES = 64 };
    const uint8_t *code = (const uint8_t *)entry->start;

    for (size_t i = 0; i < PROLOGUE_BYTES && entry->start + i + 7 <= address; i++) {
        const uint8_t *operand = code + i + 3;
        if (memcmp(code + i, "\x48\x83\xec", 3) == 0)
            return *operand;
        if (memcmp(code + i, "\x48\x81\xec", 3) == 0)
            return (uintptr_t)read_number(&operand, U32);
    }
    return 0;
}

/* A waiting thread's frame pointer is unknown unless a callee has saved it. It points just below
 * the return address. The search for that skips the locals, where stale return addresses may lie.
 */
static uintptr_t search_frame_pointer(struct unwind *walk, const struct entry *entry) {
    enum { SEARCH_BYTES = 64 << 10 };
    uintptr_t lowest = walk->registers[UNWIND_SP] + local_bytes(entry, unwind_address(walk)), word;

    for (uintptr_t at = lowest; at < lowest + SEARCH_BYTES && read_stack(walk, at + 8, &word);
         at += 8) {
        if (at % 16 == 0 && is_return_address(word))
            return at;
    }
    return 0;
}

bool unwind_step(struct unwind *walk) {
    struct entry entry;
    struct rules rules = {.base = UNWIND_REGISTERS, .registers[UNWIND_PC].kind = LOST};
    uintptr_t address = unwind_address(walk), frame = 0, next[UNWIND_REGISTERS];

    walk->layout.base = 0;
    if (!find_entry(address, &entry) ||
        !run_instructions(&rules, &entry, entry.common, entry.common_end, INT64_MAX) ||
        !run_instructions(&rules, &entry, entry.own, entry.own_end,
                          (int64_t)(address - entry.start)))
        return false;

    if (walk->page_copy && !walk->registers[UNWIND_FP] && !entry.is_signal_frame &&
        (rules.base == UNWIND_FP || rules.base == -1))
        walk->registers[UNWIND_FP] = search_frame_pointer(walk, &entry);

    if (rules.base >= 0 && rules.base < UNWIND_REGISTERS)
        frame = walk->registers[rules.base] + (uintptr_t)rules.offset;
    else if (rules.base != -1 || !evaluate(walk, entry.own + rules.offset, &frame))
        return false;
    if (frame <= walk->registers[UNWIND_SP] && !entry.is_signal_frame &&
        rules.registers[UNWIND_PC].kind != IN_REGISTER)
        return false;

    for (int i = 0; i < UNWIND_REGISTERS; i++)
        next[i] = rules.registers[i].kind == UNCHANGED
                      ? walk->registers[i]
                      : callers_value(walk, &entry, rules.registers[i], frame);
    next[UNWIND_SP] = frame;
    memcpy(walk->registers, next, sizeof next);

    walk->interrupted = entry.is_signal_frame;
    if (!entry.is_signal_frame)
        walk->layout = layout_of(&rules);
    walk->fixed_size = rules.base == UNWIND_SP;
    return next[UNWIND_PC] != 0;
}

bool unwind_leave_bad_call(struct unwind *walk) {
    uintptr_t caller;
    if (!read_stack(walk, walk->registers[UNWIND_SP], &caller) || !is_return_address(caller))
        return false;

    walk->registers[UNWIND_PC] = caller;
    walk->registers[UNWIND_SP] += sizeof caller;
    walk->interrupted = false;
    return true;
}

bool unwind_can_read(uintptr_t address) { return address >= 4096 && probe_page(address / 8 * 8); }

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
