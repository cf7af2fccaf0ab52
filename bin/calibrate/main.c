#include "../commands.h"

#include "base/file.h"
#include "os/launcher.h"
#include "table/units.h"
#include "tools/calibrate/measure.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IDLE_POLL_US = 5000, FINALIZE_DELAY_US = 100000 };

struct request {
    const char *output;
    double seconds;
    bool help;
};

static int read_options(struct request *request, int argc, char **argv) {
    struct error error;

    for (int letter; (letter = command_next_option(&usage_calibrate, argc, argv)) != -1;) {
        if (letter == 'h')
            request->help = true;
        else if (letter == 'o')
            request->output = optarg;
        else if (letter != 't')
            return command_bad_option(argv, letter);
        else if (!quantity_read("--time", optarg,
                                (struct quantity_rule){QUANTITY_SECONDS, 1e-3, 3600},
                                &request->seconds, &error))
            return command_misused("calibrate", "%s", error.text);
    }

    if (optind < argc)
        return command_misused("calibrate", "unexpected '%s'; name the model with -o",
                               argv[optind]);
    return EXIT_DONE;
}

/* The lowest ranks but 0 that are on another node than it, and on the same; else INT_MAX. */
struct partners {
    int far, near;
};

static int main_partner(struct partners partners) {
    return partners.far < INT_MAX ? partners.far : partners.near;
}

static struct partners find_partners(int rank) {
    MPI_Comm node;
    int leader = rank;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);

    int lowest[2] = {INT_MAX, INT_MAX};
    if (leader != 0)
        lowest[0] = rank;
    else if (rank != 0)
        lowest[1] = rank;

    MPI_Allreduce(MPI_IN_PLACE, lowest, 2, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return (struct partners){lowest[0], lowest[1]};
}

/* A barrier at which ranks sleep, so that they take no core from the two that measure. */
static void sleeping_barrier(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = false; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        usleep(IDLE_POLL_US);
}

/* Ranks that spin on one core give steady timings, but of the scheduler. */
static const double TIME_SLICE_SECONDS = 500e-6;

static int write_model(const struct request *request, const struct network *network,
                       const struct timings *timings, struct partners partners) {
    struct text model = {0};
    text_printf(&model, "# Measured between rank 0 and rank %d, on %s: an empty message takes ",
                main_partner(partners), partners.far < INT_MAX ? "two nodes" : "one node");
    units_add_time(&model, timings->sizes[0].one_way * UNITS_SECOND);
    text_add(&model, ", and large ones move at ");
    units_add_bytes(&model, network->bandwidth);
    text_add(&model, "/s.\n");

    size_t summary_length = model.length;
    network_write_model(&model, network);
    if (timings->small > TIME_SLICE_SECONDS)
        message_print("messages took as long as a time slice, so the two ranks probably shared a "
                      "core; give each an idle one");
    else if (!timings->steady)
        message_print("the timings were few or unsteady; use idle cores, or a longer --time");

    struct error error;
    bool done = !request->output || file_replace(request->output, &model, &error);
    if (!done)
        message_print("cannot write %s: %s", request->output, error.text);
    else if (request->output && !model.failed)
        fwrite(model.bytes + 2, 1, summary_length - 2, stdout);
    else
        fputs(text_string(&model), stdout);

    text_free(&model);
    return done ? EXIT_DONE : EXIT_BAD_DATA;
}

static int calibrate(const struct request *request, int rank) {
    static char out[MEASURE_LARGEST_BYTES], in[MEASURE_LARGEST_BYTES];
    struct partners partners = find_partners(rank);
    int partner = main_partner(partners);
    struct probe probe = {rank ? 0 : partner, rank == 0, request->seconds, out, in};
    struct timings timings = {0};

    /* Pages never written would all be one page, which stays in the cache. */
    if (rank == 0 || rank == partner || rank == partners.near)
        memset(out, 1, sizeof out);
    if (rank == 0 || rank == partner)
        measure_network(&probe, &timings);
    sleeping_barrier();

    struct network network = rank ? network_default(NETWORK_FLAT) : fit_network(&timings);
    if (partners.near != partner && partners.near < INT_MAX && (!rank || rank == partners.near)) {
        probe.partner = rank ? 0 : partners.near;
        network.node_latency = measure_one_way(&probe, 0);
        network.node_bandwidth =
            MEASURE_LARGEST_BYTES / measure_one_way(&probe, MEASURE_LARGEST_BYTES);
    }

    sleeping_barrier();
    return rank ? EXIT_DONE : write_model(request, &network, &timings, partners);
}

static int check_job(const struct request *request, int ranks) {
    struct error error;
    if (ranks < 2)
        return command_misused("calibrate", "it needs two ranks, started by the mpiexec of the MPI "
                                            "that ranktap was built for");

    if (!request->output || file_check_writable(request->output, &error))
        return EXIT_DONE;

    message_print("cannot write %s: %s", request->output, error.text);
    return EXIT_BAD_DATA;
}

/* Once for the job, and without starting MPI, which a login node may not allow. */
static void print_help(void) {
    uint32_t rank, ranks;
    launcher_rank(&rank, &ranks, UINT32_MAX);
    if (rank == 0)
        command_help(&usage_calibrate);
}

int main(int argc, char **argv) {
    struct request request = {.seconds = 3};
    int status = read_options(&request, argc, argv), rank, ranks;
    if (request.help)
        print_help();
    if (request.help || status != EXIT_DONE)
        return command_finish(status);

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    status = rank ? EXIT_DONE : check_job(&request, ranks);
    MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);

    if (status == EXIT_DONE)
        status = calibrate(&request, rank);

    /* MPICH over UCX's TCP can hang if one rank finalizes while another is still in a call. */
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(FINALIZE_DELAY_US);
    MPI_Finalize();
    return command_finish(status);
}
