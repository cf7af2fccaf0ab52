#include "modes/hangs/stack_text.h"

#include "profile/user_code.h"
#include "table/function_name.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { PLACE_FRAMES = 3, MOST_LINES = 10, WIDEST_FUNCTION = 56 };

static void add_frame(struct named_stack *stack, const char *line, size_t length,
                      const char *path) {
    size_t name_length = strcspn(line, "\t\n"), tab = line[name_length] == '\t';
    struct text bytes = {0};

    text_add_bytes(&bytes, line, name_length);
    text_add_char(&bytes, '\0');
    text_add_bytes(&bytes, line + name_length + tab, length - name_length - tab);
    text_add_char(&bytes, '\0');
    size_t module_at = bytes.length;
    text_add_printable(&bytes, basename(path));

    struct shown_frame *frame = bytes.failed ? NULL : ARRAY_ADD(stack->frames);
    if (!frame) {
        stack->failed = true;
        text_free(&bytes);
        return;
    }

    *frame = (struct shown_frame){.function = bytes.bytes,
                                  .location = bytes.bytes + name_length + 1,
                                  .module = bytes.bytes + module_at};
    frame->is_users = code_is_users(path, frame->function, frame->location);
}

void stack_add_frames(struct named_stack *stack, const char *lines, const char *module) {
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        add_frame(stack, lines, length, module);
        lines += length + (lines[length] != '\0');
    }
}

void stack_free(struct named_stack *stack) {
    for (uint32_t i = 0; i < stack->frames.count; i++)
        free(stack->frames.items[i].function);
    free(stack->frames.items);
    *stack = (struct named_stack){0};
}

/* The count of frames if there is none. */
static uint32_t next_users(const struct named_stack *stack, uint32_t from) {
    while (from < stack->frames.count && !stack->frames.items[from].is_users)
        from++;
    return from;
}

bool stack_has_user_code(const struct named_stack *stack) {
    return next_users(stack, 0) < stack->frames.count;
}

const struct shown_frame *stack_called_function(const struct named_stack *stack) {
    uint32_t caller = next_users(stack, 0);
    return caller && caller < stack->frames.count ? &stack->frames.items[caller - 1] : NULL;
}

bool stack_has_called(const struct named_stack *stack, const char *const *patterns) {
    for (uint32_t i = 0, end = next_users(stack, 0); i < end; i++) {
        for (const char *const *pattern = patterns; *pattern; pattern++) {
            if (fnmatch(*pattern, stack->frames.items[i].function, 0) == 0)
                return true;
        }
    }

    return false;
}

static uint32_t staying_frame(const struct named_stack *stack) {
    uint32_t found = next_users(stack, stack->first_stable_function);
    return found < stack->frames.count ? found : next_users(stack, 0);
}

static void add_name(struct text *text, const struct shown_frame *frame, bool with_place) {
    function_name_add(text, frame->function, WIDEST_FUNCTION);

    const char *place = basename(frame->location);
    if (!*place && code_has_symbol(frame->function))
        place = frame->module;
    if (!with_place || !*place)
        return;

    text_add(text, " (");
    text_add_printable(text, place);
    text_add_char(text, ')');
}

void stack_add_place(struct text *text, const struct named_stack *stack) {
    const struct shown_frame *frames = stack->frames.items;
    uint32_t at = staying_frame(stack);
    if (stack->frames.count && at == stack->frames.count)
        add_name(text, &frames[0], false);

    for (uint32_t shown = 0; shown < PLACE_FRAMES && at < stack->frames.count; shown++) {
        text_add(text, shown ? " < " : "");
        add_name(text, &frames[at], at >= stack->changing_frames && *frames[at].location);
        at = next_users(stack, at + 1);
    }
}

static bool is_in_c_library(const struct shown_frame *frame) {
    return has_prefix(frame->module, "libc.") || has_prefix(frame->module, "libm.");
}

/* Of a library's frames, the user needs the one that their code called, and the innermost if that
 * tells more. Those that only start the program or the thread say nothing. */
static bool is_shown(const struct named_stack *stack, uint32_t index) {
    const struct shown_frame *frames = stack->frames.items;
    if (frames[index].is_users || !stack_has_user_code(stack))
        return true;
    if (index + 1 == stack->frames.count)
        return strcmp(frames[index].function, "(deeper)") == 0;
    if (frames[index + 1].is_users)
        return true;

    const struct shown_frame *called = stack_called_function(stack);
    return !index && called && code_has_symbol(frames[0].function) &&
           !(is_in_c_library(&frames[0]) && is_in_c_library(called)) &&
           !strstr(frames[0].function, "pthread_kill");
}

static uint32_t count_repeats(const struct named_stack *stack, uint32_t index) {
    const struct shown_frame *frames = stack->frames.items;
    uint32_t end = index + 1;
    while (end < stack->frames.count && strcmp(frames[end].function, frames[index].function) == 0 &&
           strcmp(frames[end].location, frames[index].location) == 0)
        end++;
    return end - index;
}

void stack_add_lines(struct text *details, const struct named_stack *stack) {
    uint32_t lines = 0;

    for (uint32_t i = 0, repeats; i < stack->frames.count; i += repeats) {
        repeats = count_repeats(stack, i);
        if (!is_shown(stack, i + repeats - 1) || ++lines > MOST_LINES)
            continue;

        text_add(details, "  ");
        add_name(details, &stack->frames.items[i], true);
        if (repeats > 1)
            text_printf(details, ", %u times", repeats);
        text_add_char(details, '\n');
    }

    if (lines > MOST_LINES)
        text_printf(details, "  (and %u more)\n", lines - MOST_LINES);
}

void stack_set_code(const struct named_stack *stack, struct verdict *verdict) {
    uint32_t at = staying_frame(stack);
    if (at < stack->frames.count) {
        const struct shown_frame *frame = &stack->frames.items[at];
        text_truncate(&verdict->function, 0);
        text_add_printable(&verdict->function, frame->function);
        text_truncate(&verdict->location, 0);
        text_add_printable(&verdict->location, *frame->location ? frame->location : frame->module);
    }

    if (stack->changed_file) {
        text_add(&verdict->evidence, " The file ");
        text_add_printable(&verdict->evidence, stack->changed_file);
        text_add(&verdict->evidence, " is gone or has changed since the run, so its code shows as "
                                     "offsets; put back the one that ran to get names.");
    }
}
