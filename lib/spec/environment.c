#include "spec/environment.h"

#include "base/byte_order_mark.h"
#include "base/file.h"
#include "base/words.h"
#include "spec/services.h"
#include "spec/spec.h"

#include <stdlib.h>
#include <unistd.h>

#define USUAL_FILE "caliper.config"
#define DEFAULT_PROFILE "default"
#define SERVICES "CALI_SERVICES_ENABLE"

enum { FILE_LIMIT_BYTES = 1 << 20 };

/* A variable's value in a profile, which is a named set of them. */
struct assignment {
    const char *profile, *variable, *value;
};

/* Caliper's own profiles, in the fewest variables that give the nearest config. */
static const struct assignment built_in[] = {
    {"serial-trace", SERVICES, "trace,recorder"},
    {"event-trace", SERVICES, "trace,recorder"},
    {"thread-trace", SERVICES, "trace,recorder"},
    {"mpi-msg-trace", SERVICES, "mpi,trace,recorder"},
    {"flat-function-profile", SERVICES, "report"},
    {"runtime-report", SERVICES, "report"},
    {"runtime-report", "CALI_REPORT_FILENAME", "stderr"},
    {"mpi-runtime-report", SERVICES, "mpi,mpireport"},
    {"mpi-runtime-report", "CALI_MPIREPORT_FILENAME", "stderr"},
};

struct settings {
    ARRAY(struct assignment) known, chosen; /* Later ones win. */
    struct arena strings;
    struct text unserved;
};

static void add_known(struct settings *settings, struct assignment given) {
    struct assignment *slot = given.profile && given.value ? ARRAY_ADD(settings->known) : NULL;
    if (slot)
        *slot = given;
}

/* Drops quotes and backslashes, and the space at the end. */
static const char *unquote(struct settings *settings, const char *value) {
    struct text plain = {0};
    for (const char *at = words_skip_space(value); *words_skip_space(at); at++) {
        if (*at == '\\' && at[1])
            text_add_char(&plain, *++at);
        else if (*at != '"')
            text_add_char(&plain, *at);
    }

    const char *copy = arena_copy(&settings->strings, text_string(&plain));
    text_free(&plain);
    return copy;
}

/* A line is VARIABLE=VALUE, or a comment. The comment "# [NAME]" begins a profile. */
static void read_lines(struct settings *settings, char *lines) {
    const char *profile = DEFAULT_PROFILE;

    for (char *line; (line = strsep(&lines, "\r\n"));) {
        line += strspn(line, " \t");
        char *open = strchr(line, '['), *close = open ? strchr(open, ']') : NULL;
        char *equals = strchr(line, '=');

        if (*line == '#' && close) {
            *close = '\0';
            profile = open + 1;
        } else if (*line != '#' && equals) {
            line[strcspn(line, "= \t")] = '\0';
            add_known(settings, (struct assignment){profile, line, unquote(settings, equals + 1)});
        }
    }
}

static void read_file(struct settings *settings, const char *path) {
    struct text content = {0};
    struct error error;

    if (file_read_plain(path, FILE_LIMIT_BYTES, &content, &error)) {
        const char *lines = skip_prefix(text_string(&content), BYTE_ORDER_MARK);
        read_lines(settings, arena_copy(&settings->strings, lines));
    } else {
        services_add_phrase(&settings->unserved, "the file %.200s (%s)", path, error.text);
    }

    text_free(&content);
}

/* Unlike the names in other lists, a path may have spaces in it. */
static void read_files(struct settings *settings, const char *list) {
    char *rest = arena_copy(&settings->strings, list);
    for (const char *path; (path = strsep(&rest, ",:"));) {
        path = words_skip_space(path);
        if (*path)
            read_file(settings, path);
    }
}

static void choose_profile(const char *name, void *context) {
    struct settings *settings = context;
    uint32_t count_before = settings->chosen.count;

    for (uint32_t i = 0; i < settings->known.count; i++) {
        bool belongs = strcmp(settings->known.items[i].profile, name) == 0;
        struct assignment *slot = belongs ? ARRAY_ADD(settings->chosen) : NULL;
        if (slot)
            *slot = settings->known.items[i];
    }

    if (settings->chosen.count == count_before && strcmp(name, DEFAULT_PROFILE) != 0)
        services_add_phrase(&settings->unserved, "the unknown profile '%.100s'", name);
}

/* The environment overrides every profile. */
static const char *look_up(const char *variable, const void *context) {
    const struct settings *settings = context;
    const char *value = getenv(variable);
    if (value && *value)
        return value;

    for (uint32_t i = settings->chosen.count; i-- > 0;) {
        if (strcmp(settings->chosen.items[i].variable, variable) == 0)
            return settings->chosen.items[i].value;
    }
    return NULL;
}

static void read_settings(struct settings *settings) {
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        add_known(settings, built_in[i]);

    const char *files = look_up("CALI_CONFIG_FILE", settings);
    if (files)
        read_files(settings, files);
    else if (access(USUAL_FILE, F_OK) == 0)
        read_file(settings, USUAL_FILE);

    /* The default profile may name others. */
    choose_profile(DEFAULT_PROFILE, settings);
    const char *profiles = look_up("CALI_CONFIG_PROFILE", settings);
    if (profiles)
        services_visit_list(profiles, choose_profile, settings);
}

static void add_services(const char *variable, struct text *config, struct text *remark) {
    struct settings settings = {0};
    struct text configs = {0};
    read_settings(&settings);

    const char *services = look_up(SERVICES, &settings);
    services_translate(services ? services : "", look_up, &settings, &configs, &settings.unserved);

    if (settings.unserved.length || !configs.length)
        text_printf(remark, "%s: ", variable);
    if (settings.unserved.length)
        text_printf(remark, "ranktap leaves out %s, and ", text_string(&settings.unserved));

    if (!configs.length)
        text_add(remark, "no service is left that writes anything; add report or recorder, or use "
                         "CALI_CONFIG, as in CALI_CONFIG=runtime-report");
    else if (settings.unserved.length)
        text_printf(remark, "runs %s", text_string(&configs));

    if (config->length && configs.length)
        text_add_char(config, ',');
    text_add(config, text_string(&configs));

    text_free(&configs);
    text_free(&settings.unserved);
    free(settings.known.items);
    free(settings.chosen.items);
    arena_free(&settings.strings);
}

void environment_add_config(struct text *config, struct text *remark) {
    const char *variable, *services_variable = spec_services_variable();
    const char *text = spec_from_environment(&variable);
    if (!text)
        return;

    if (!services_variable || strcmp(variable, services_variable) != 0)
        text_add(config, text);
    if (services_variable && has_prefix(variable, "CALI_"))
        add_services(services_variable, config, remark);
}

bool environment_started_by_run(void) {
    const char *pid = getenv(SPEC_RUN_PID);
    return pid && strtol(pid, NULL, 10) == getpid();
}
