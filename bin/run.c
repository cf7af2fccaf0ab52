#include "commands.h"
#include "program.h"

#include "layout.h"
#include "spec/parse.h"
#include "spec/registry.h"
#include "spec/spec.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libranktap.so.0"

/* Only a warning, since this may be a launcher for a program that can be profiled. */
static void warn_if_static(const char *name) {
    if (program_is_static(name))
        message_print("%s is linked statically, so nothing can be preloaded into it; link it with "
                      "libranktap.a",
                      name);
}

static bool prepend_to_list(const char *variable, const char *entry) {
    const char *old = getenv(variable);
    struct text list = {0};
    if (old && *old)
        text_printf(&list, "%s:%s", entry, old);
    else
        text_add(&list, entry);

    bool done = !list.failed && setenv(variable, list.bytes, 1) == 0;
    text_free(&list);
    return done;
}

/* The library goes first, so that MPI calls and the libc calls that it wraps reach it. */
static bool add_preload(const char *library) { return prepend_to_list("LD_PRELOAD", library); }

/* AddressSanitizer insists on being first. The library tells it not to, but is not asked if the
 * program has __asan_default_options of its own. The user's options come later, and so prevail. */
static bool allow_address_sanitizer(void) {
    return prepend_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* Lets the library tell the program from its children, when it explains why there is no profile. */
static bool mark_process(void) {
    char digits[24];
    snprintf(digits, sizeof digits, "%d", (int)getpid());
    return setenv(SPEC_RUN_PID, digits, 1) == 0;
}

static bool preload(void) {
    struct text path = {0};
    registry_add_library_folder(&path);

    size_t folder_length = path.length;
    text_add(&path, LIBRARY);

    bool done = folder_length && access(text_string(&path), R_OK) == 0 && !strchr(path.bytes, ':');
    if (!done) {
        message_print("cannot preload %s: it must lie in " LAYOUT_LIB
                      "/ beside the command's bin/, on a path "
                      "with no ':'",
                      text_string(&path));
    } else if (strchr(path.bytes, ' ')) {
        /* LD_PRELOAD is split at spaces, but the search path is not. */
        text_truncate(&path, folder_length);
        done = prepend_to_list("LD_LIBRARY_PATH", path.bytes) && add_preload(LIBRARY);
    } else {
        done = add_preload(path.bytes);
    }

    text_free(&path);
    return done;
}

static bool has_outer_option(const struct spec *spec, const char *name) {
    for (uint32_t i = 0; i < spec->outer.count; i++) {
        if (strcasecmp(spec->outer.items[i].name, name) == 0)
            return true;
    }

    return false;
}

/* Options that come with no config change the default one. That goes last, so that the positions
 * in messages about the user's text stay right. */
static bool set_config(const char *given) {
    struct spec spec = {.modes = spec_no_plugins, .allow_no_config = true, .allow_extras = true};
    struct text config = {0};
    spec_parse(&spec, given);
    text_add(&config, given);

    bool is_blank = !spec.outer.count && !spec.problems.count;
    if (!spec.channels.count && !spec.syntax_error && !is_blank) {
        text_add(&config, ",spot");
        text_add(&config, has_outer_option(&spec, "output") ? "" : ",output=run.cali");
        text_add(&config, has_outer_option(&spec, "diagnose") ? "" : ",diagnose");
    }

    bool done = !config.failed && setenv("RANKTAP_CONFIG", text_string(&config), 1) == 0;
    text_free(&config);
    spec_free(&spec);
    return done;
}

int command_run(int argc, char **argv) {
    const char *variable, *config = spec_from_environment(&variable) ? NULL : SPEC_DEFAULT;

    for (int option; (option = command_next_option(&usage_run, argc, argv)) != -1;) {
        if (option == 'h')
            return command_help(&usage_run);
        if (option != 'c')
            return command_bad_option(argv, option);

        config = optarg;
    }

    if (optind == argc)
        return command_misused(argv[0], "name a program to run");

    warn_if_static(argv[optind]);
    if (!preload() || !allow_address_sanitizer() || !mark_process() ||
        (config && !set_config(config)))
        return EXIT_BAD_DATA;

    execvp(argv[optind], argv + optind);
    message_print("cannot run %s: %s", argv[optind], strerror(errno));
    return EXIT_BAD_DATA;
}
