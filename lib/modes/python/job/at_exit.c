#include "modes/python/job/at_exit.h"

#include "modes/python/job/api.h"
#include "modes/python/job/exceptions.h"
#include "modes/python/job/interpreter.h"
#include "modes/python/job/own_frames.h"

enum { NO_ARGUMENTS = 4 };

static object *at_exit(object *self, object *arguments) {
    (void)self, (void)arguments;
    own_frames_stop_workers();
    python_check_exception();
    return python_api.from_long(0);
}

static int register_at_exit(void *unused) {
    static struct python_method method = {"ranktap_at_exit", at_exit, NO_ARGUMENTS, NULL};
    (void)unused;

    object *module = python_api.import("atexit");
    object *function = module ? python_api.new_function(&method, NULL, NULL) : NULL;
    object *result = function ? python_api.call_method(module, "register", "O", function) : NULL;
    if (result)
        own_frames_allow_workers();

    python_api.release(result);
    python_api.release(function);
    python_api.release(module);
    python_api.clear_error();
    return 0;
}

void python_watch_exit(void) {
    static bool is_watching;
    if (is_watching || !python_is_loaded() || !python.is_running() || !python_find_api())
        return;

    is_watching = python_api.call_soon(register_at_exit, NULL) == 0;
}
