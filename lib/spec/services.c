#include "spec/services.h"

#include "base/words.h"
#include "spec/values.h"

#define SEPARATORS ",: \t"

struct translation {
    services_lookup *lookup;
    const void *context;
    struct text options; /* For every config. Each has a comma before it. */
    struct text *configs, *unserved;
    bool records, reports, reports_across_ranks, forwards; /* The services that write. */
    bool traces, samples, times_mpi, names_callers, counts_events;
};

/* Services that one option stands for. */
static const struct {
    const char *service, *option;
} plain_options[] = {
    {"io", "io.bytes"},         {"alloc", "mem.highwatermark"},  {"memstat", "mem.highwatermark"},
    {"cupti", "profile.cuda"},  {"cuptitrace", "cuda.gputime"},  {"kokkostime", "profile.kokkos"},
    {"ompt", "profile.openmp"}, {"topdown", "topdown.toplevel"},
};

/* Variables that one option stands for. */
static const struct {
    const char *variable, *option;
} region_filters[] = {
    {"CALI_EVENT_INCLUDE_REGIONS", "include_regions"},
    {"CALI_EVENT_EXCLUDE_REGIONS", "exclude_regions"},
    {"CALI_EVENT_INCLUDE_BRANCHES", "include_branches"},
};

/* These change what is written, in ways that no option does. */
static const char *const unserved_variables[] = {
    "CALI_REPORT_CONFIG", "CALI_MPIREPORT_CONFIG", "CALI_MPIREPORT_LOCAL_CONFIG",
    "CALI_AGGREGATE_KEY", "CALI_EVENT_TRIGGER",    "CALI_ENV_EXTRA"};

bool services_is_implied(const char *service) {
    return VALUE_IS_ONE_OF(service, "aggregate", "event", "timer", "timestamp", "pthread", "env",
                           "symbollookup", "adiak_import", "mpiflush", "sysalloc");
}

void services_visit_list(const char *list, void (*visit)(const char *name, void *context),
                         void *context) {
    struct text name = {0};
    while (*(list += strspn(list, SEPARATORS))) {
        size_t length = strcspn(list, SEPARATORS);
        text_truncate(&name, 0);
        text_add_bytes(&name, list, length);

        visit(text_string(&name), context);
        list += length;
    }
    text_free(&name);
}

void services_add_phrase(struct text *phrases, const char *format, ...) {
    va_list arguments;
    if (phrases->length)
        text_add(phrases, ", ");

    va_start(arguments, format);
    text_vprintf(phrases, format, arguments);
    va_end(arguments);
}

void services_add_option(struct text *options, const char *name, const char *value) {
    text_add_char(options, ',');
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz._")])
        words_add_quoted(options, name);
    else
        text_add(options, name);

    text_add_char(options, '=');
    words_add_quoted(options, value);
}

/* NULL if it is unset or empty. */
static const char *value_of(const struct translation *translation, const char *variable) {
    const char *value = translation->lookup(variable, translation->context);
    return value && *value ? value : NULL;
}

static void copy_variable(struct translation *translation, const char *variable,
                          const char *option) {
    if (value_of(translation, variable))
        services_add_option(&translation->options, option, value_of(translation, variable));
}

static void add_with_comma(const char *name, void *list) {
    text_printf(list, "%s%s", ((struct text *)list)->length ? "," : "", name);
}

static void copy_function_list(struct translation *translation, const char *variable,
                               const char *option) {
    const char *given = value_of(translation, variable);
    struct text names = {0};
    if (!given || strcmp(given, "all") == 0)
        return;

    services_visit_list(given, add_with_comma, &names);
    services_add_option(&translation->options, option, text_string(&names));
    text_free(&names);
}

static void add_mpi(struct translation *translation) {
    const char *messages = value_of(translation, "CALI_MPI_MSG_TRACING");
    text_add(&translation->options, ",profile.mpi");
    if (messages && VALUE_IS_ONE_OF(messages, "true", "t", "1"))
        text_add(&translation->options, ",mpi.message.count,mpi.message.size");

    copy_function_list(translation, "CALI_MPI_WHITELIST", "mpi.include");
    copy_function_list(translation, "CALI_MPI_BLACKLIST", "mpi.exclude");
}

static bool add_plain_option(struct translation *translation, const char *service) {
    for (size_t i = 0; i < COUNT_OF(plain_options); i++) {
        if (strcmp(service, plain_options[i].service) != 0)
            continue;

        if (!strstr(text_string(&translation->options), plain_options[i].option))
            text_printf(&translation->options, ",%s", plain_options[i].option);
        return true;
    }
    return false;
}

static void note_service(const char *service, void *context) {
    struct translation *translation = context;

    if (strcmp(service, "trace") == 0)
        translation->traces = true;
    else if (strcmp(service, "sampler") == 0)
        translation->samples = true;
    else if (strcmp(service, "recorder") == 0)
        translation->records = true;
    else if (strcmp(service, "report") == 0)
        translation->reports = true;
    else if (strcmp(service, "mpireport") == 0)
        translation->reports_across_ranks = true;
    else if (VALUE_IS_ONE_OF(service, "nvtx", "nvprof"))
        translation->forwards = true;
    else if (strcmp(service, "mpi") == 0)
        translation->times_mpi = true;
    else if (strcmp(service, "callpath") == 0)
        translation->names_callers = true;
    else if (strcmp(service, "papi") == 0)
        translation->counts_events = true;
    else if (!services_is_implied(service) && !add_plain_option(translation, service))
        services_add_phrase(translation->unserved, "the service '%.100s'", service);
}

static void choose_options(struct translation *translation) {
    if (translation->times_mpi)
        add_mpi(translation);
    if (translation->counts_events)
        copy_variable(translation, "CALI_PAPI_COUNTERS", "papi.counters");
    if (translation->samples)
        copy_variable(translation, "CALI_SAMPLER_FREQUENCY", "sample.frequency");

    if (translation->names_callers && translation->samples)
        text_add(&translation->options, ",callpath");
    else if (translation->names_callers)
        services_add_phrase(translation->unserved, "the service 'callpath' without 'sampler'");

    for (size_t i = 0; i < COUNT_OF(region_filters); i++)
        copy_variable(translation, region_filters[i].variable, region_filters[i].option);

    for (size_t i = 0; i < COUNT_OF(unserved_variables); i++) {
        if (value_of(translation, unserved_variables[i]))
            services_add_phrase(translation->unserved, "%s", unserved_variables[i]);
    }
}

/* `output` may be NULL. */
static void add_config(struct translation *translation, const char *name, const char *output) {
    struct text options = {0};
    if (output)
        services_add_option(&options, "output", output);
    text_add(&options, text_string(&translation->options));

    add_with_comma(name, translation->configs);
    if (options.length)
        text_printf(translation->configs, "(%s)", text_string(&options) + 1);
    text_free(&options);
}

static void add_report(struct translation *translation, const char *variable) {
    const char *file = value_of(translation, variable);
    const char *config = translation->samples ? "sample-report" : "runtime-report";
    add_config(translation, config, file ? file : "stdout");
}

static void add_recorder(struct translation *translation) {
    const char *folder = value_of(translation, "CALI_RECORDER_DIRECTORY");
    const char *file = value_of(translation, "CALI_RECORDER_FILENAME");
    const char *config = "runtime-profile", *usual_file = "region_profile";
    bool is_stream = file && VALUE_IS_ONE_OF(file, "stdout", "stderr");

    if (translation->samples) {
        config = "sample-profile";
        usual_file = "sample_profile";
    } else if (translation->traces && !is_stream) {
        config = "event-trace";
        usual_file = "ranktap-trace";
    }

    /* Caliper needs a name for each rank, but our ranks write one output together. */
    if (!file || strstr(file, "mpi.rank%"))
        file = usual_file;

    struct text path = {0};
    if (folder && !is_stream && *file != '/')
        text_printf(&path, "%s/", folder);
    text_add(&path, file);

    add_config(translation, config, text_string(&path));
    text_free(&path);
}

void services_translate(const char *services, services_lookup *lookup, const void *context,
                        struct text *configs, struct text *unserved) {
    struct translation translation = {
        .lookup = lookup, .context = context, .configs = configs, .unserved = unserved};
    services_visit_list(services, note_service, &translation);
    choose_options(&translation);

    if (translation.records)
        add_recorder(&translation);
    if (translation.reports)
        add_report(&translation, "CALI_REPORT_FILENAME");
    if (translation.reports_across_ranks)
        add_report(&translation, "CALI_MPIREPORT_FILENAME");
    if (translation.forwards)
        add_with_comma("nvtx", configs);

    text_free(&translation.options);
}
