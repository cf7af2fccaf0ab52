#include "job/backends/unserved.h"

#include "base/error.h"
#include "base/words.h"
#include "job/backends/backends.h"
#include "layout.h"
#include "spec/registry.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Most MPIs have their compiler in a bin/ above their library. Debian's share one, and tell their
 * compilers apart by a suffix. */
static void add_compiler(struct text *text, const char *library) {
    const char *name = basename(library), *debians = "mpicc.openmpi";
    if (has_prefix(name, "libmpich"))
        debians = "mpicc.mpich";
    if (has_prefix(name, "libmpi_abi"))
        debians = "mpicc_abi";

    const char *const names[] = {debians, "mpicc"};
    char folder[PATH_MAX] = "";
    if (!realpath(library, folder))
        *folder = '\0';

    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            struct text path = {0};
            text_printf(&path, "%s/bin/%s", folder, names[i]);

            bool exists = access(text_string(&path), X_OK) == 0;
            if (exists)
                words_add_for_shell(text, text_string(&path));
            text_free(&path);
            if (exists)
                return;
        }
    }
    text_add(text, "THAT_MPICC");
}

static void add_prefix(struct text *text) {
    struct text folder = {0};
    char prefix[PATH_MAX];
    registry_add_library_folder(&folder);
    text_add(&folder, LAYOUT_LIB_TO_PREFIX);

    words_add_for_shell(text, realpath(text_string(&folder), prefix) ? prefix : "PREFIX");
    if (strcmp(LAYOUT_LIB, "lib") != 0)
        text_add(text, " LIBDIR=" LAYOUT_LIB);
    text_free(&folder);
}

void unserved_explain(const char *mpi_library) {
    struct text words = {0};
    text_printf(&words, "the program uses %s, but this ranktap was built for ", mpi_library);
    backends_add_names(&words);

    text_add(&words, ", so MPI is not profiled. To add it, run this in ranktap's source: make "
                     "install-mpi MPICC=");
    add_compiler(&words, mpi_library);
    text_add(&words, " PREFIX=");
    add_prefix(&words);

    message_print("%s", text_string(&words));
    text_free(&words);
}
