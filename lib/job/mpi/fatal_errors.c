#include "job/mpi/fatal_errors.h"

#include "base/digits.h"
#include "job/core/ending.h"
#include "job/core/runtime.h"
#include "job/mpi/imports.h"
#include "job/mpi/library.h"
#include "job/session/rescue.h"
#include "os/loaded.h"

#include <unistd.h>

/* A line of the launcher's protocol, PMI-1. */
#define ABORT_REQUEST "cmd=abort exitcode="

OUT_OF_LINE static void note_request(const char *code) {
    int saved_errno = errno;
    uint64_t number = 0;
    if (SHARED_LOAD(runtime.journal.header->state) != JOURNAL_RUNNING)
        return; /* It comes from the program's own MPI_Abort. */

    digits_read(code, &number);
    ending_by_call(ENDING_EXIT, (int)number);
    rescue_silently(JOURNAL_ABORTED);
    errno = saved_errno;
}

static ssize_t write_for_mpi(int descriptor, const void *bytes, size_t length) {
    const char *line = bytes;
    size_t prefix_length = strlen(ABORT_REQUEST);

    if (length > prefix_length && memcmp(line, ABORT_REQUEST, prefix_length) == 0 &&
        line[length - 1] == '\n')
        note_request(line + prefix_length);
    return write(descriptor, bytes, length);
}

static bool redirect_write(const struct dl_phdr_info *object, const char *name, void **slot,
                           const void *context) {
    (void)context;
    if (strcmp(name, "write") == 0)
        imports_redirect(object, slot, (any_function)write_for_mpi, (any_function)write);
    return false;
}

void fatal_errors_watch(void) {
#ifndef OPEN_MPI
    struct dl_phdr_info mpi;
    if (ending_is_watched() && loaded_find_holder((const void *)library_own[FUNCTION_Init], &mpi) &&
        *mpi.dlpi_name)
        loaded_visit_imports(&mpi, redirect_write, NULL);
#else
    (void)redirect_write; /* Open MPI ends by _exit. */
#endif
}
