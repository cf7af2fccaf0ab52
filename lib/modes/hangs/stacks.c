#include "modes/hangs/stacks.h"

#include "base/clock.h"
#include "base/digits.h"
#include "journal/code.h"
#include "modes/hangs/crash_records.h"
#include "profile/user_code.h"

#include <stdlib.h>

enum { RECALLED_MODULES = 8 };

struct kept_code {
    uint64_t code;
    const char *module; /* As from code_module. */
};

struct kept_stack {
    struct kept_code *codes;
    uint32_t depth, changing_frames;
    bool is_named;
    struct named_stack named;
};

/* What follows "KEYWORD NUMBER " in the first note that begins so, or "". This is many times
 * quicker than reading all of the notes, which only a new stack needs. */
static const char *find_note(const struct journal_contents *contents, const char *keyword,
                             uint64_t number) {
    char digits[DIGITS_LIMIT + 2] = {[DIGITS_LIMIT] = ' '}, start[16 + sizeof digits];
    size_t length = (size_t)(stpcpy(stpcpy(stpcpy(start, keyword), " "),
                                    digits_write(digits + DIGITS_LIMIT, number)) -
                             start);

    for (uint32_t i = 0; i < contents->notes.count; i++) {
        const struct journal_note *note = journal_note_at(contents, i);
        if (*note->rows == *start && strncmp(note->rows, start, length) == 0)
            return note->rows + length;
    }

    return "";
}

/* Each process numbers its modules in its own way, so the hash takes their descriptions. */
static uint64_t hash_codes(const struct journal_contents *contents, const uint64_t *codes,
                           uint32_t depth, uint64_t hash) {
    struct {
        uint32_t number;
        uint64_t hash;
    } recalled[RECALLED_MODULES] = {0};

    for (uint32_t i = 0; i < depth; i++) {
        uint32_t number = JOURNAL_CODE_MODULE(codes[i]), slot = number % RECALLED_MODULES;
        uint64_t place = JOURNAL_CODE_OFFSET(codes[i]);

        if (number == JOURNAL_SCRIPT_MODULE) {
            const char *function = find_note(contents, "script", JOURNAL_SCRIPT_FUNCTION(codes[i]));
            place = hash_string(JOURNAL_SCRIPT_LINE(codes[i]), function);
        } else if (number) {
            if (recalled[slot].number != number)
                recalled[slot].hash = hash_string(0, find_note(contents, "module", number));
            recalled[slot].number = number;
            place ^= recalled[slot].hash;
        }

        hash = (hash ^ hash >> 29 ^ place) * HASH_MULTIPLIER;
    }

    return hash;
}

static bool keep_codes(struct stack_store *store, struct kept_stack *stack,
                       const struct journal_contents *contents, uint32_t channel,
                       const uint64_t *codes) {
    struct code_notes notes;
    stack->codes = calloc(stack->depth, sizeof *stack->codes);
    if (!stack->codes)
        return false;

    code_notes_read(&notes, contents, channel);
    for (uint32_t i = 0; i < stack->depth; i++) {
        const char *module = code_module(&notes, codes[i]);
        stack->codes[i].code = codes[i];
        if (module)
            stack->codes[i].module = arena_copy(&store->strings, module);
    }

    code_notes_free(&notes);
    return true;
}

static uint32_t add(struct stack_store *store, const struct journal_contents *contents,
                    uint32_t channel, const uint64_t *codes, uint32_t depth,
                    uint32_t changing_frames) {
    if (!depth)
        return STACK_NONE;

    uint64_t key = hash_codes(contents, codes, depth, (uint64_t)changing_frames << 32 | depth);
    uint32_t number = map_find(&store->index, key);
    if (number != MAP_NONE)
        return number;

    struct kept_stack stack = {.depth = depth, .changing_frames = changing_frames};
    struct kept_stack *slot =
        keep_codes(store, &stack, contents, channel, codes) ? ARRAY_ADD(store->all) : NULL;
    if (slot)
        *slot = stack;
    else
        free(stack.codes);

    store->failed |= !slot || !map_add(&store->index, key, store->all.count - 1);
    return slot ? store->all.count - 1 : STACK_NONE;
}

uint32_t stack_store_add_codes(struct stack_store *store, const struct journal_contents *contents,
                               uint32_t channel, const uint64_t *codes, uint32_t depth) {
    return add(store, contents, channel, codes, depth, 0);
}

static const struct stored_stacks *stored_in(const struct journal_contents *contents) {
    uint32_t cursor = 0;
    return journal_next_data(contents, DATA_STACKS, sizeof(struct stored_stacks), &cursor);
}

static bool is_whole(const struct stored_stack *stack) {
    return stack->ticks && stack->depth <= STORED_STACK_DEPTH &&
           stack->check == stored_stack_check(stack);
}

/* NULL if neither is whole. */
static const struct stored_stack *latest_of(const struct stored_stack pair[2]) {
    int later = pair[1].ticks > pair[0].ticks;
    if (is_whole(&pair[later]))
        return &pair[later];
    return is_whole(&pair[!later]) ? &pair[!later] : NULL;
}

uint32_t stack_store_add(struct stack_store *store, const struct journal_contents *contents,
                         uint32_t channel) {
    const struct stored_stacks *stored = stored_in(contents);
    const struct stored_stack *lead = stored ? latest_of(stored->lead) : NULL;
    return lead ? add(store, contents, channel, lead->codes, lead->depth, lead->changing_frames)
                : STACK_NONE;
}

uint32_t stack_store_add_worker(struct stack_store *store, const struct journal_contents *contents,
                                uint32_t channel) {
    const struct stored_stacks *stored = stored_in(contents);
    const struct stored_stack *worker = stored ? latest_of(stored->worker) : NULL;
    if (!worker)
        return STACK_NONE;

    uint64_t seen_ticks = contents->header.seen_ticks;
    if (seen_ticks > worker->ticks &&
        clock_ticks_to_ns(seen_ticks - worker->ticks, contents->header.rate) > NS_PER_SECOND)
        return STACK_NONE;
    return add(store, contents, channel, worker->codes, worker->depth, 0);
}

/* A sample has all of the callers. A call that has only just begun has just its site. */
uint32_t stack_store_add_call(struct stack_store *store, const struct journal_contents *contents,
                              uint32_t channel, const struct journal_node *call) {
    const struct stored_stacks *stored = stored_in(contents);
    const struct stored_stack *lead = stored ? latest_of(stored->lead) : NULL;
    if (lead && lead->ticks >= call->entered_ticks)
        return add(store, contents, channel, lead->codes, lead->depth, 0);

    uint64_t codes[JOURNAL_SITE_DEPTH_LIMIT], count;
    uint32_t depth = 0;
    const char *at = find_note(contents, "site", call->record.key);
    for (at += digits_read(at, &count); *at == ' ' && depth < COUNT_OF(codes); depth++) {
        size_t length = digits_read(at + 1, &codes[depth]);
        if (!length)
            break;
        at += 1 + length;
    }

    return add(store, contents, channel, codes, depth, 0);
}

/* A stub by which a file calls a library has no name, though the file's functions do. */
static void disown_stub(struct named_stack *stack) {
    struct shown_frame *frames = stack->frames.items;
    if (stack->frames.count > 1 && !code_has_symbol(frames[0].function) &&
        code_has_line(frames[1].location) && !*frames[0].location &&
        strcmp(frames[0].module, frames[1].module) == 0)
        frames[0].is_users = false;
}

static void name_stack(struct kept_stack *stack) {
    struct text frames = {0};

    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct kept_code *each = &stack->codes[i];
        if (i + 1 == stack->changing_frames)
            stack->named.first_stable_function = stack->named.frames.count;

        text_truncate(&frames, 0);
        code_add_frames(&frames, each->module, each->code);
        stack_add_frames(&stack->named, text_string(&frames), code_file_path(each->module));

        if (i < stack->changing_frames)
            stack->named.changing_frames = stack->named.frames.count;
        if (!stack->named.changed_file && code_lacks_file(each->module, each->code))
            stack->named.changed_file = code_file_path(each->module);
    }

    disown_stub(&stack->named);
    stack->named.failed |= frames.failed;
    text_free(&frames);
}

const struct named_stack *stack_store_name(struct stack_store *store, uint32_t number) {
    static const struct named_stack empty;
    if (number == STACK_NONE)
        return &empty;

    struct kept_stack *stack = &store->all.items[number];
    if (!stack->is_named)
        name_stack(stack);

    stack->is_named = true;
    store->failed |= stack->named.failed;
    return &stack->named;
}

void stack_store_free(struct stack_store *store) {
    for (uint32_t i = 0; i < store->all.count; i++) {
        free(store->all.items[i].codes);
        stack_free(&store->all.items[i].named);
    }

    free(store->all.items);
    map_free(&store->index);
    arena_free(&store->strings);
    *store = (struct stack_store){0};
}
