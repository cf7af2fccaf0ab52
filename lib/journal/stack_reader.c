#include "journal/stack_reader.h"

#include "profile/compact.h"
#include "profile/stacks.h"

#include <stdlib.h>
#include <string.h>

enum { STACK_LIMIT = 256 };

void stack_reader_open(struct stack_reader *reader, uint32_t channel) {
    const struct journal_contents *contents = reader->contents;
    code_notes_read(&reader->notes, contents, channel);
    reader->profile->failed |= reader->notes.failed;

    for (uint32_t i = 0; reader->notes.period_ns && i < contents->frames.count; i++)
        reader->profile->failed |= !map_add(&reader->frame_at, contents->frames.items[i], i);
}

void stack_reader_close(struct stack_reader *reader) {
    reader->profile->failed |= reader->names->strings->failed;
    if (reader->first_named.count)
        code_add_warnings(reader->profile);

    code_notes_free(&reader->notes);
    map_free(&reader->frame_at);
    map_free(&reader->first_named);
    free(reader->stack.items);
}

static void push(struct stack_reader *reader, struct named_frame frame) {
    struct named_frame *slot = ARRAY_ADD(reader->stack);
    reader->profile->failed |= !slot;
    if (slot)
        *slot = frame;
}

static void push_code(struct stack_reader *reader, uint64_t code) {
    uint32_t at = map_find(&reader->first_named, code);
    if (at == MAP_NONE) {
        at = frame_names_find(reader->names, code_module(&reader->notes, code), code);
        reader->profile->failed |=
            reader->names->strings->failed || !map_add(&reader->first_named, code, at);
    }

    for (; !reader->profile->failed && reader->names->frames.items[at].function; at++) {
        struct named_frame frame = reader->names->frames.items[at];
        frame.code = code;
        push(reader, frame);
    }
}

/* Other threads begin in libc too, but not in __libc_start_main. A stack that was cut short tells
 * nothing, and is taken for the main thread's. */
static bool is_main_thread(const struct stack_reader *reader) {
    for (uint32_t i = 0; i < reader->stack.count; i++) {
        if (reader->stack.items[i].code == JOURNAL_CODE_WORKER)
            return false;
    }

    const struct named_frame *outermost = &reader->stack.items[reader->stack.count - 1];
    return !has_prefix(outermost->module, "libc.so") ||
           has_prefix(outermost->function, "__libc_start");
}

/* What starts the program or a thread is the same in every stack. */
static void drop_startup(struct stack_reader *reader) {
    const struct named_frame *frames = reader->stack.items;
    uint32_t count = reader->stack.count;
    if (count > 2 && has_prefix(frames[count - 2].module, "libc.so") &&
        has_prefix(frames[count - 2].function, "__libc_start"))
        count--;

    while (count > 1 && has_prefix(frames[count - 1].module, "libc.so"))
        count--;
    reader->stack.count = count;
}

static const struct journal_frame *frame_at(const struct stack_reader *reader, uint32_t offset) {
    return map_find(&reader->frame_at, offset) == MAP_NONE
               ? NULL
               : journal_frame_at(reader->contents, offset);
}

bool stack_reader_read_sample(struct stack_reader *reader, uint32_t leaf_offset,
                              struct sampled_stack *sample) {
    struct profile *profile = reader->profile;
    const struct journal_frame *leaf = frame_at(reader, leaf_offset), *outermost = leaf;
    if (!leaf)
        return false;

    for (int i = 0; i < STACK_LIMIT && frame_at(reader, outermost->record.parent); i++)
        outermost = frame_at(reader, outermost->record.parent);

    uint32_t entry = map_find(&reader->contents->node_at, outermost->record.parent);
    if (entry == MAP_NONE || reader->destinations[entry].node == PROFILE_NONE)
        return false;

    const struct journal_node *node = reader->contents->nodes.items[entry].node;
    bool in_mpi = node->record.type == JOURNAL_MPI_CALL;
    bool apart = outermost->record.key == JOURNAL_CODE_MPI_THREAD;
    if (in_mpi && profile_is_outside_run(node->name))
        return false;

    uint32_t region = reader->destinations[entry].node;
    while (profile_is_mpi(profile, region))
        region = profile->nodes.items[region].parent;

    reader->stack.count = 0;
    if (in_mpi)
        push(reader,
             (struct named_frame){.function = profile_string(reader->names->strings, node->name),
                                  .line = "",
                                  .module = MODULE_MPI});

    for (const struct journal_frame *frame = leaf; frame;
         frame = frame == outermost ? NULL : frame_at(reader, frame->record.parent)) {
        if (!apart || frame != outermost)
            push_code(reader, frame->record.key);
    }

    if (profile->failed || !reader->stack.count)
        return false;

    bool on_main_thread = is_main_thread(reader);
    drop_startup(reader);
    *sample = (struct sampled_stack){.frames = reader->stack.items,
                                     .depth = reader->stack.count,
                                     .ns = leaf->ns,
                                     .region = region,
                                     .in_mpi = in_mpi,
                                     .on_main_thread = on_main_thread,
                                     .on_mpi_thread = apart};

    reader->tidy(sample, reader->names->strings, reader->stack.items);
    return true;
}

void stack_reader_visit_samples(struct stack_reader *reader,
                                void (*visit)(void *state, const struct sampled_stack *sample),
                                void *state) {
    const struct journal_contents *contents = reader->contents;
    for (uint32_t i = 0; !reader->profile->failed && i < contents->frames.count; i++) {
        uint32_t offset = contents->frames.items[i];
        struct sampled_stack sample;
        if (journal_frame_at(contents, offset)->ns &&
            stack_reader_read_sample(reader, offset, &sample))
            visit(state, &sample);
        profile_compact(reader->profile);
    }
}

void stack_reader_read_site(struct stack_reader *reader, const struct code_site *site) {
    reader->stack.count = 0;
    for (uint32_t i = 0; i < site->depth; i++)
        push_code(reader, reader->notes.site_codes.items[site->first + i]);
    drop_startup(reader);
}
