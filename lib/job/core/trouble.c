#include "job/core/trouble.h"

#include "job/core/runtime.h"
#include "os/unwind.h"

void trouble_warn_once(enum trouble trouble, const char *format, ...) {
    static bool warned[TROUBLE_KINDS];
    struct guard guard;
    if (SHARED_LOAD(warned[trouble]) || unwind_is_in_signal_handler() ||
        !runtime_enter_soon(&guard))
        return;

    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);

    if (!warned[trouble])
        warn_for_rank(NULL, text_string(&text));
    SHARED_STORE(warned[trouble], true);

    text_free(&text);
    runtime_leave(&guard);
}

void trouble_out_of_room(void) {
    trouble_warn_once(TROUBLE_NO_ROOM,
                      "the journal is full, so calls and bytes in places first seen after that are "
                      "missing; raise journal.limit");
}
