#include "modes/python/job/api.h"

#include "modes/python/job/interpreter.h"
#include "os/loaded.h"

#include <string.h>

struct python_api python_api;

bool python_find_api(void) {
    const struct {
        const char *name;
        void *place;
    } wanted[] = {{"Py_AddPendingCall", &python_api.call_soon},
                  {"PyImport_ImportModule", &python_api.import},
                  {"PyCFunction_NewEx", &python_api.new_function},
                  {"PyObject_CallMethod", &python_api.call_method},
                  {"PySys_GetObject", &python_api.from_sys},
                  {"PyObject_GetAttrString", &python_api.attribute},
                  {"PyObject_Str", &python_api.to_string},
                  {"PyUnicode_AsEncodedString", &python_api.to_bytes},
                  {"PyBytes_AsString", &python_api.bytes_of},
                  {"PyLong_AsLong", &python_api.to_long},
                  {"PyObject_IsTrue", &python_api.is_true},
                  {"PyLong_FromLong", &python_api.from_long},
                  {"Py_DecRef", &python_api.release},
                  {"PyErr_Clear", &python_api.clear_error}};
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
