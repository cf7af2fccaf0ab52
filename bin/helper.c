/* Hands a subcommand to its own program, so that `ranktap` links neither OTF2 nor SimGrid. */
#include "commands.h"

#include "layout.h"
#include "spec/registry.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `calibrate` is an MPI program, so each back end has its own. It must be that of the MPI whose
 * launcher has started us. If there are several of that kind, the newest is taken. */
static void add_calibrator(struct text *path) {
    const char *family = getenv("I_MPI_HYDRA_UUID") ? "intel" : "mpich";
    if (getenv("OMPI_COMM_WORLD_RANK"))
        family = "openmpi";

    struct dirent **names = NULL;
    text_add(path, "ranktap/mpi/");
    int count = scandir(text_string(path), &names, NULL, versionsort);

    const char *best = "NAME";
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;
        if (*name != '.' && (has_prefix(name, family) || !has_prefix(best, family)))
            best = name;
    }
    text_printf(path, "%s/ranktap-calibrate", best);

    for (int i = 0; i < count; i++)
        free(names[i]);
    free(names);
}

int command_helper(int argc, char **argv) {
    (void)argc;

    struct text path = {0};
    if (!registry_add_library_folder(&path)) {
        message_print(
            "cannot find the program for '%s': ranktap must lie in bin/, beside " LAYOUT_LIB "/",
            argv[0]);
        text_free(&path);
        return EXIT_BAD_DATA;
    }

    if (strcmp(argv[0], usage_calibrate.name) == 0)
        add_calibrator(&path);
    else
        text_printf(&path, "ranktap/ranktap-%s", argv[0]);
    execv(text_string(&path), argv);

    if (errno == ENOENT)
        message_print("'%s' was not built (there is no %s); 'make' says which library it lacks",
                      argv[0], text_string(&path));
    else
        message_print("cannot run %s: %s", text_string(&path), strerror(errno));

    text_free(&path);
    return EXIT_BAD_DATA;
}
