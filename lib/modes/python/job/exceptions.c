#include "modes/python/job/exceptions.h"

#include "base/secrets.h"
#include "job/core/ending.h"
#include "modes/python/job/interpreter.h"
#include "os/loaded.h"

#include <stdio.h>

enum { NO_ARGUMENTS = 4, MESSAGE_BYTES = 2000 };

typedef struct python_object object;

struct python_method {
    const char *name;
    object *(*function)(object *self, object *arguments);
    int flags;
    const char *help;
};

/* All of these are in Python's stable interface. */
static struct {
    int (*call_soon)(int (*function)(void *), void *argument);
    object *(*import)(const char *name);
    object *(*new_function)(struct python_method *method, object *self, object *module);
    object *(*call_method)(object *owner, const char *name, const char *format, ...);
    object *(*from_sys)(const char *name);
    object *(*attribute)(object *owner, const char *name);
    object *(*to_string)(object *value);
    object *(*to_bytes)(object *string, const char *encoding, const char *errors);
    const char *(*bytes_of)(object *bytes);
    long (*to_long)(object *number);
    int (*is_true)(object *value);
    object *(*from_long)(long number);
    void (*release)(object *value);
    void (*clear_error)(void);
} api;

static bool find_api(void) {
    const struct {
        const char *name;
        void *place;
    } wanted[] = {{"Py_AddPendingCall", &api.call_soon},
                  {"PyImport_ImportModule", &api.import},
                  {"PyCFunction_NewEx", &api.new_function},
                  {"PyObject_CallMethod", &api.call_method},
                  {"PySys_GetObject", &api.from_sys},
                  {"PyObject_GetAttrString", &api.attribute},
                  {"PyObject_Str", &api.to_string},
                  {"PyUnicode_AsEncodedString", &api.to_bytes},
                  {"PyBytes_AsString", &api.bytes_of},
                  {"PyLong_AsLong", &api.to_long},
                  {"PyObject_IsTrue", &api.is_true},
                  {"PyLong_FromLong", &api.from_long},
                  {"Py_DecRef", &api.release},
                  {"PyErr_Clear", &api.clear_error}};
    struct dl_phdr_info interpreter;
    if (!loaded_find_holder((void *)python.loop_address, &interpreter))
        return false;

    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        void *function = loaded_symbol(&interpreter, wanted[i].name);
        if (!function)
            return false;
        memcpy(wanted[i].place, &function, sizeof function);
    }

    return true;
}

/* A new reference, or NULL if `owner` is NULL, or the attribute is missing, None or empty. */
static object *attribute_of(object *owner, const char *name) {
    object *value = owner ? api.attribute(owner, name) : NULL;
    if (value && api.is_true(value) != 1) {
        api.release(value);
        value = NULL;
    }

    api.clear_error();
    return value;
}

/* Copies str(value), cut to fit. `value` may be NULL. */
static void copy_string(char *room, size_t room_bytes, object *value) {
    object *string = value ? api.to_string(value) : NULL;
    object *bytes = string ? api.to_bytes(string, "utf-8", "replace") : NULL;
    snprintf(room, room_bytes, "%s", bytes ? api.bytes_of(bytes) : "");

    api.release(bytes);
    api.release(string);
    api.clear_error();
}

static void copy_attribute(char *room, size_t room_bytes, object *owner, const char *name) {
    object *value = attribute_of(owner, name);
    copy_string(room, room_bytes, value);
    api.release(value);
}

static uint64_t code_of(object *traceback) {
    char function[SCRIPT_NAME_BYTES], file[SCRIPT_FILE_BYTES];
    object *frame = attribute_of(traceback, "tb_frame"), *code = attribute_of(frame, "f_code");
    object *line = attribute_of(traceback, "tb_lineno");

    copy_attribute(function, sizeof function, code, "co_qualname");
    if (!*function) /* Before Python 3.11. */
        copy_attribute(function, sizeof function, code, "co_name");
    copy_attribute(file, sizeof file, code, "co_filename");
    uint32_t number = line ? (uint32_t)api.to_long(line) : 0;

    api.release(line);
    api.release(code);
    api.release(frame);
    return scripts_code(function, file, number);
}

/* A traceback begins with the outermost frame, and a deep one keeps its innermost. */
static void read_traceback(struct script_stack *stack) {
    uint64_t codes[SCRIPT_STACK_LIMIT], count = 0;
    object *at = api.from_sys("last_traceback");

    for (object *owned = NULL; at; count++) {
        codes[count % SCRIPT_STACK_LIMIT] = code_of(at);
        at = attribute_of(at, "tb_next");
        api.release(owned);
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
    object *frame = attribute_of(api.from_sys("last_traceback"), "tb_frame");
    object *caller = attribute_of(frame, "f_back");
    bool has_ended = frame && !caller && !api.from_sys("ps1");

    api.release(caller);
    api.release(frame);
    return has_ended;
}

static void tell_of_exception(void) {
    char type[SCRIPT_NAME_BYTES], message[MESSAGE_BYTES];
    struct script_stack stack = {0};
    struct text text = {0};

    copy_attribute(type, sizeof type, api.from_sys("last_type"), "__name__");
    if (strcmp(type, "KeyboardInterrupt") == 0)
        return;

    copy_string(message, sizeof message, api.from_sys("last_value"));
    text_printf(&text, "%s%s", type, *message ? ": " : "");
    secrets_add_masked(&text, message);

    read_traceback(&stack);
    ending_by_exception(text_string(&text), &stack);
    text_free(&text);
}

static object *at_exit(object *self, object *arguments) {
    (void)self, (void)arguments;
    if (ending_is_watched() && has_ended_script())
        tell_of_exception();
    return api.from_long(0);
}

static int register_at_exit(void *unused) {
    static struct python_method method = {"ranktap_note_exception", at_exit, NO_ARGUMENTS, NULL};
    (void)unused;

    object *module = api.import("atexit");
    object *function = module ? api.new_function(&method, NULL, NULL) : NULL;
    if (function)
        api.release(api.call_method(module, "register", "O", function));

    api.release(function);
    api.release(module);
    api.clear_error();
    return 0;
}

void python_watch_exceptions(void) {
    static bool is_watching;
    if (is_watching || !python_is_loaded() || !python.is_running() || !find_api())
        return;

    is_watching = api.call_soon(register_at_exit, NULL) == 0;
}
