/* Hands a subcommand to its own program, so that `ranktap` links neither OTF2 nor SimGrid. */
#include "commands.h"

#include "layout.h"
#include "spec/registry.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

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
