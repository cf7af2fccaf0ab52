#include "../arguments.h"
#include "../commands.h"

#include "tools/analyze/load.h"
#include "tools/replay/items.h"
#include "tools/replay/plan.h"
#include "tools/replay/prediction.h"
#include "tools/report/documents/html.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* NULL if the option of that key is no what-if. */
static whatif_reader *whatif_reader_of(int key) {
    switch (key) {
    case 'F':
        return whatif_read_speedup;
    case 'M':
        return whatif_read_scale;
    case 'Z':
        return whatif_read_resize;
    case 'R':
        return whatif_read_repeat;
    case 'W':
        return whatif_read_window;
    default:
        return NULL;
    }
}

/* An option that can be read only once the network or the traces are known. */
struct deferred {
    const struct usage_option *option;
    const char *value;
    uint32_t job; /* From 1; 0 for all. */
};

struct request {
    const char *network, *mapping, *sweep;
    ARRAY(struct deferred) deferred;
    uint32_t job, last_job, ranks_per_node, seed;
    bool partial, help, job_unused;
    int format;
    struct render_options options;
};

static int misused(const char *option, const struct error *error) {
    return command_misused("replay", "--%s: %s", option, error->text);
}

static int fail(const struct error *error) {
    message_print("%s", error->text);
    return EXIT_BAD_DATA;
}

static int out_of_memory(void) { return fail(&(struct error){"out of memory"}); }

/* For --collectives and the what-ifs. */
static int defer(struct request *request, const struct usage_option *option) {
    if (!*optarg)
        return command_misused("replay", "--%s needs a value", option->name);
    if (whatif_reader_of(option->key))
        request->job_unused = false;

    struct deferred *deferred = ARRAY_ADD(request->deferred);
    if (!deferred)
        return out_of_memory();

    *deferred = (struct deferred){option, optarg, request->job};
    return EXIT_DONE;
}

static int read_option(struct request *request, const struct usage_option *option) {
    bool done = true;
    switch (option->key) {
    case 'n':
        request->network = optarg;
        break;
    case 'm':
        request->mapping = optarg;
        break;
    case 's':
        if (request->sweep)
            return command_misused("replay", "only one --sweep is possible");
        request->sweep = optarg;
        break;
    case 'j':
        done = arguments_read_whole("replay", option->name, optarg, 1, &request->job);
        request->job_unused = true;
        request->last_job = MAX(request->job, request->last_job);
        break;
    case 'r':
        done = arguments_read_whole("replay", option->name, optarg, 1, &request->ranks_per_node);
        break;
    case 'e':
        done = arguments_read_whole("replay", option->name, optarg, 0, &request->seed);
        break;
    case 'f':
        request->format = arguments_choose(&usage_replay, 'f', optarg);
        done = request->format >= 0;
        break;
    case 'p':
        request->partial = true;
        break;
    case 'a':
        request->options.all = true;
        break;
    default:
        return defer(request, option);
    }
    return done ? EXIT_DONE : EXIT_USAGE;
}

static int read_options(struct request *request, struct text *changes, int argc, char **argv) {
    for (int letter; (letter = command_next_option(&usage_replay, argc, argv)) != -1;) {
        if (letter == 'h') {
            request->help = true;
            return EXIT_DONE;
        }

        const struct usage_option *option = command_option(&usage_replay, letter);
        if (!option)
            return command_bad_option(argv, letter);

        int status = read_option(request, option);
        if (status != EXIT_DONE)
            return status;

        if (whatif_reader_of(letter) || strchr("jcrme", letter)) {
            text_printf(changes, "%s--%s=", changes->length ? " " : "", option->name);
            text_add_printable(changes, optarg);
        }
    }

    if (optind == argc)
        return command_misused("replay", "name a trace's folder");
    if (request->last_job > (uint32_t)(argc - optind))
        return command_misused("replay", "there is no trace for --job=%u", request->last_job);

    if (request->job_unused)
        return command_misused("replay",
                               "no what-if follows --job=%u; write it before those that it is for",
                               request->job);

    return EXIT_DONE;
}

static int choose_network(struct prediction *prediction, const struct request *request) {
    struct network *network = &prediction->scenario.network;
    struct algorithms *algorithms = &prediction->workload.algorithms;
    struct error error;

    prediction->scenario = (struct scenario){
        .ranks_per_node = request->ranks_per_node, .speedup = 1, .size_factor = 1};
    if (!network_parse(network, request->network, &error))
        return misused("network", &error);
    if (request->sweep && !sweep_parse(&prediction->sweep, network, request->sweep, &error))
        return misused("sweep", &error);

    bool done =
        algorithms_parse(algorithms, network->kind == NETWORK_IDEAL ? "ideal" : "default", &error);
    for (uint32_t i = 0; done && i < request->deferred.count; i++)
        if (request->deferred.items[i].option->key == 'c')
            done = algorithms_parse(algorithms, request->deferred.items[i].value, &error);

    return done ? EXIT_DONE : misused("collectives", &error);
}

static int add_job(struct workload *workload, const struct request *request, struct job *job) {
    struct error error;
    if (!trace_load(&job->trace, job->name, (struct trace_options){.progress = true}, &error))
        return fail(&error);

    uint32_t *size = ARRAY_ADD(workload->mapping.job_sizes);
    if (!size || !whatif_begin(&job->whatif, &job->trace))
        return out_of_memory();

    *size = job->trace.ranks.count;
    for (uint32_t i = 0; i < request->deferred.count; i++) {
        const struct deferred *whatif = &request->deferred.items[i];
        whatif_reader *read = whatif_reader_of(whatif->option->key);
        if (!read || (whatif->job && whatif->job != workload->mapping.job_sizes.count) ||
            read(&job->whatif, whatif->value, &error))
            continue;

        if (workload->jobs.count > 1)
            items_add_context(&error, "for %s", job->name);
        return misused(whatif->option->name, &error);
    }

    if (job_plan(job, request->partial, &error))
        return EXIT_DONE;

    items_add_context(&error, "%s", job->name);
    return fail(&error);
}

static int load_workload(struct workload *workload, const struct request *request, char **names) {
    /* All are added first, since a job must not move once it has a trace. */
    for (; *names; names++) {
        struct job *job = ARRAY_ADD(workload->jobs);
        if (!job)
            return out_of_memory();
        job->name = *names;
    }

    for (uint32_t i = 0; i < workload->jobs.count; i++) {
        int status = add_job(workload, request, &workload->jobs.items[i]);
        if (status != EXIT_DONE)
            return status;
    }

    struct error error;
    workload->mapping.seed = request->seed;
    return mapping_parse(&workload->mapping, request->mapping, &error) ? EXIT_DONE
                                                                       : misused("mapping", &error);
}

static bool write_prediction(const struct prediction *prediction, const struct request *request) {
    if (request->format == FORMAT_JSON)
        return prediction_write_json(stdout, prediction);
    if (request->format == FORMAT_HTML)
        return html_write_page(stdout, prediction_write_json, prediction);
    return prediction_write_text(stdout, prediction, &request->options);
}

static int predict(struct prediction *prediction, const struct request *request, char **names) {
    int status = choose_network(prediction, request);
    if (status == EXIT_DONE)
        status = load_workload(&prediction->workload, request, names);
    if (status != EXIT_DONE)
        return status;

    if (prediction->workload.mapping.kind == MAPPING_FILE &&
        (request->ranks_per_node > 1 ||
         (prediction->sweep.count &&
          prediction->sweep.offset == offsetof(struct scenario, ranks_per_node))))
        return command_misused("replay",
                               "a mapping file already says how many ranks each node has");

    struct error error;
    if (!prediction_run(prediction, &error))
        return fail(&error);

    return write_prediction(prediction, request) ? EXIT_DONE : out_of_memory();
}

int main(int argc, char **argv) {
    static struct prediction prediction;
    struct request request = {.network = "flat",
                              .mapping = "block",
                              .ranks_per_node = 1,
                              .options = arguments_for_terminal()};
    int status = read_options(&request, &prediction.changes, argc, argv);
    if (request.help)
        command_help(&usage_replay);
    else if (status == EXIT_DONE)
        status = predict(&prediction, &request, argv + optind);

    prediction_free(&prediction);
    free(request.deferred.items);
    return command_finish(status);
}
