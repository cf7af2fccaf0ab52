#include "modes/python/job/exceptions.h"

#include "base/secrets.h"
#include "job/core/ending.h"
#include "modes/python/job/api.h"

#include <stdio.h>

enum { MESSAGE_BYTES = 2000 };

/* A new reference, or NULL if `owner` is NULL, or the attribute is missing, None or empty. */
static object *attribute_of(object *owner, const char *name) {
    object *value = owner ? python_api.attribute(owner, name) : NULL;
    if (value && python_api.is_true(value) != 1) {
        python_api.release(value);
        value = NULL;
    }

    python_api.clear_error();
    return value;
}

/* Copies str(value), cut to fit. `value` may be NULL. */
static void copy_string(char *room, size_t room_bytes, object *value) {
    object *string = value ? python_api.to_string(value) : NULL;
    object *bytes = string ? python_api.to_bytes(string, "utf-8", "replace") : NULL;
    snprintf(room, room_bytes, "%s", bytes ? python_api.bytes_of(bytes) : "");

    python_api.release(bytes);
    python_api.release(string);
    python_api.clear_error();
}

static void copy_attribute(char *room, size_t room_bytes, object *owner, const char *name) {
    object *value = attribute_of(owner, name);
    copy_string(room, room_bytes, value);
    python_api.release(value);
}

static uint64_t code_of(object *traceback) {
    char function[SCRIPT_NAME_BYTES], file[SCRIPT_FILE_BYTES];
    object *frame = attribute_of(traceback, "tb_frame"), *code = attribute_of(frame, "f_code");
    object *line = attribute_of(traceback, "tb_lineno");

    copy_attribute(function, sizeof function, code, "co_qualname");
    if (!*function) /* Before Python 3.11. */
        copy_attribute(function, sizeof function, code, "co_name");
    copy_attribute(file, sizeof file, code, "co_filename");
    uint32_t number = line ? (uint32_t)python_api.to_long(line) : 0;

    python_api.release(line);
    python_api.release(code);
    python_api.release(frame);
    return scripts_code(function, file, number);
}

/* A traceback begins with the outermost frame, and a deep one keeps its innermost. */
static void read_traceback(struct script_stack *stack) {
    uint64_t codes[SCRIPT_STACK_LIMIT], count = 0;
    object *at = python_api.from_sys("last_traceback");

    for (object *owned = NULL; at; count++) {
        codes[count % SCRIPT_STACK_LIMIT] = code_of(at);
        at = attribute_of(at, "tb_next");
        python_api.release(owned);
        owned = at;
    }

    while (stack->count < count && stack->count < SCRIPT_STACK_LIMIT) {
        uint64_t code = codes[(count - 1 - stack->count) % SCRIPT_STACK_LIMIT];
        stack->frames[stack->count++].code = code;
    }
}

/* A prompt, a debugger or pytest also leaves the last exception in sys, and goes on. Only one that
 * has passed through the outermost frame has ended the script. */
static bool has_ended_script(void) {
    object *frame = attribute_of(python_api.from_sys("last_traceback"), "tb_frame");
    object *caller = attribute_of(frame, "f_back");
    bool has_ended = frame && !caller && !python_api.from_sys("ps1");

    python_api.release(caller);
    python_api.release(frame);
    return has_ended;
}

static void tell_of_exception(void) {
    char type[SCRIPT_NAME_BYTES], message[MESSAGE_BYTES];
    struct script_stack stack = {0};
    struct text text = {0};

    copy_attribute(type, sizeof type, python_api.from_sys("last_type"), "__name__");
    if (strcmp(type, "KeyboardInterrupt") == 0)
        return;

    copy_string(message, sizeof message, python_api.from_sys("last_value"));
    text_printf(&text, "%s%s", type, *message ? ": " : "");
    secrets_add_masked(&text, message);

    read_traceback(&stack);
    ending_by_exception(text_string(&text), &stack);
    text_free(&text);
}

void python_check_exception(void) {
    if (ending_is_watched() && has_ended_script())
        tell_of_exception();
}
