#include "journal/frame_names.h"

#include "journal/code.h"
#include "profile/user_code.h"

#include <stdlib.h>

static struct named_frame name_frame(struct profile *strings, const char *module,
                                     const char *function, const char *line) {
    struct named_frame frame = {.function = profile_string(strings, function),
                                .line = profile_string(strings, line),
                                .module = profile_string(strings, code_file_name(module)),
                                .is_users =
                                    module && code_is_users(code_file_path(module), function, line),
                                .system_use = SYSTEM_UNUSED,
                                .file_use = FILE_UNUSED};

    if (frame.is_users)
        return frame;

    bool is_python = frame_is_python(&frame);
    frame.file_call = is_python ? file_python_call(function, line) : frame.function;
    if (frame.file_call)
        frame.file_use = file_use_of(frame.file_call);
    if (!is_python)
        frame.system_use = system_use_of(function);
    return frame;
}

static void add_frames(struct frame_names *names, const char *module, uint64_t code) {
    struct profile *strings = names->strings;
    struct text frames = {0};
    code_add_frames(&frames, module, code);
    strings->failed |= frames.failed;
    bool follows_atomic = code_follows_atomic(module, code);

    for (char *rest = frames.bytes, *line; !strings->failed && (line = strsep(&rest, "\n"));) {
        const char *function = strsep(&line, "\t");
        struct named_frame *frame = ARRAY_ADD(names->frames);
        strings->failed |= !frame;
        if (frame && rest) {
            *frame = name_frame(strings, module, function, line ? line : "");
            frame->follows_atomic = follows_atomic;
        }
    }

    text_free(&frames);
}

uint32_t frame_names_find(struct frame_names *names, const char *module, uint64_t code) {
    uint64_t key = module ? hash_string(JOURNAL_CODE_OFFSET(code), module) : code;
    uint32_t first = map_find(&names->index, key);
    if (first != MAP_NONE)
        return first;

    first = names->frames.count;
    names->strings->failed |= !map_add(&names->index, key, first);
    add_frames(names, module, code);
    return first;
}

void frame_names_free(struct frame_names *names) {
    free(names->frames.items);
    map_free(&names->index);
}
