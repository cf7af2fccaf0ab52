#include "tools/analyze/paraver_names.h"

#include "base/file.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { P2P = TYPE_MPI_FIRST, COLLECTIVE, OTHER, ONE_SIDED, FILES };
enum { TYPE_INSTRUCTIONS = 42000050, TYPE_CYCLES = 42000059 };
enum { FIRST_OWN_VALUE = 1000, FIRST_OWN_COUNTER = 42900000 };

static const struct {
    const char *name, *color;
} states[] = {
    [0] = {"Idle", "117,195,255"},
    [1] = {"Running", "0,0,255"},
    [3] = {"Waiting a message", "255,0,0"},
    [4] = {"Blocking Send", "255,0,174"},
    [5] = {"Synchronization", "179,0,0"},
    [6] = {"Test/Probe", "0,255,0"},
    [8] = {"Wait/WaitAll", "235,0,0"},
    [10] = {"Immediate Send", "255,0,255"},
    [11] = {"Immediate Receive", "100,100,177"},
    [12] = {"I/O", "172,174,41"},
    [13] = {"Group Communication", "255,144,26"},
    [14] = {"Tracing Disabled", "2,255,177"},
    [15] = {"Others", "192,224,0"},
    [16] = {"Send Receive", "66,66,66"},
};

/* The first pattern that fits the name after MPI_ counts. A value of 0 is for us to choose. */
static const struct {
    const char *pattern;
    struct paraver_code code;
} calls[] = {
    {"Send", {P2P, 1, 4}},
    {"Recv", {P2P, 2, 3}},
    {"Isend", {P2P, 3, 10}},
    {"Irecv", {P2P, 4, 11}},
    {"Wait", {P2P, 5, 8}},
    {"Waitall", {P2P, 6, 8}},
    {"Bsend", {P2P, 33, 4}},
    {"Ssend", {P2P, 34, 4}},
    {"Rsend", {P2P, 35, 4}},
    {"Ibsend", {P2P, 36, 10}},
    {"Issend", {P2P, 37, 10}},
    {"Irsend", {P2P, 38, 10}},
    {"Sendrecv", {P2P, 41, 16}},
    {"Sendrecv_replace", {P2P, 42, 16}},
    {"Waitany", {P2P, 59, 8}},
    {"Waitsome", {P2P, 60, 8}},
    {"Probe", {P2P, 61, 6}},
    {"Iprobe", {P2P, 62, 6}},
    {"Bcast", {COLLECTIVE, 7, 13}},
    {"Barrier", {COLLECTIVE, 8, 13}},
    {"Reduce", {COLLECTIVE, 9, 13}},
    {"Allreduce", {COLLECTIVE, 10, 13}},
    {"Alltoall", {COLLECTIVE, 11, 13}},
    {"Alltoallv", {COLLECTIVE, 12, 13}},
    {"Gather", {COLLECTIVE, 13, 13}},
    {"Gatherv", {COLLECTIVE, 14, 13}},
    {"Scatter", {COLLECTIVE, 15, 13}},
    {"Scatterv", {COLLECTIVE, 16, 13}},
    {"Allgather", {COLLECTIVE, 17, 13}},
    {"Allgatherv", {COLLECTIVE, 18, 13}},
    {"Scan", {COLLECTIVE, 30, 13}},
    {"Reduce_scatter", {COLLECTIVE, 80, 13}},
    {"Ireduce", {COLLECTIVE, 154, 13}},
    {"Iallreduce", {COLLECTIVE, 155, 13}},
    {"Ibarrier", {COLLECTIVE, 156, 13}},
    {"Ibcast", {COLLECTIVE, 157, 13}},
    {"Ialltoall", {COLLECTIVE, 158, 13}},
    {"Exscan", {COLLECTIVE, 214, 13}},
    {"Comm_rank", {OTHER, 19, 15}},
    {"Comm_size", {OTHER, 20, 15}},
    {"Comm_create", {OTHER, 21, 15}},
    {"Comm_dup", {OTHER, 22, 15}},
    {"Comm_split", {OTHER, 23, 15}},
    {"Comm_free", {OTHER, 25, 15}},
    {"Init?(_thread)", {OTHER, 31, 15}},
    {"Finalize", {OTHER, 32, 15}},
    {"Test", {OTHER, 39, 8}},
    {"Cart_create", {OTHER, 43, 15}},
    {"Start", {OTHER, 123, 15}},
    {"Startall", {OTHER, 124, 15}},
    {"Testall", {OTHER, 125, 8}},
    {"Testany", {OTHER, 126, 8}},
    {"Testsome", {OTHER, 128, 8}},
    {"Put", {ONE_SIDED, 65, 15}},
    {"Get", {ONE_SIDED, 66, 15}},
    {"Win_fence", {ONE_SIDED, 68, 5}},
    {"File_open", {FILES, 141, 12}},
    {"File_close", {FILES, 142, 12}},
    {"File_read", {FILES, 143, 12}},
    {"File_write", {FILES, 145, 12}},
    {"File_*", {FILES, 0, 12}},
    {"@(Win_*|Rput|Rget|*[Aa]ccumulate|Fetch_and_op|Compare_and_swap)", {ONE_SIDED, 0, 15}},
    {"*@(ather|catter|lltoall|scan)?([vw]|_block)", {COLLECTIVE, 0, 13}},
    {"Isendrecv*", {P2P, 0, 10}},
    {"Mrecv", {P2P, 0, 3}},
    {"Imrecv", {P2P, 0, 11}},
    {"@(M|Im)probe", {P2P, 0, 6}},
    {"*", {OTHER, 0, 15}},
};

/* The large-count twins share their plain call's code. */
static struct paraver_code code_of_call(const char *name) {
    char plain[64];
    snprintf(plain, sizeof plain, "%s", skip_prefix(name, "MPI_"));
    if (path_has_suffix(plain, "_c"))
        plain[strlen(plain) - 2] = '\0';

    size_t i = 0;
    while (i + 1 < COUNT_OF(calls) && fnmatch(calls[i].pattern, plain, FNM_EXTMATCH) != 0)
        i++;
    return calls[i].code;
}

/* A profile's equal strings share one address. */
static struct paraver_code *number_nodes(const struct profile *tree, uint32_t type) {
    struct paraver_code *codes = calloc(tree->nodes.count, sizeof *codes);
    struct map first_nodes = {0};
    uint32_t regions = 0, own_calls = 0;

    for (uint32_t node = PROFILE_TABLES + 1; codes && node < tree->nodes.count; node++) {
        const char *name = tree->nodes.items[node].name;
        uint32_t first = map_find(&first_nodes, (uintptr_t)name);
        if (first != MAP_NONE) {
            codes[node] = codes[first];
            continue;
        }

        codes[node] = profile_is_mpi(tree, node)
                          ? code_of_call(name)
                          : (struct paraver_code){type, ++regions, STATE_RUNNING};

        if (!codes[node].value)
            codes[node].value = FIRST_OWN_VALUE + own_calls++;

        if (!map_add(&first_nodes, (uintptr_t)name, node)) {
            free(codes);
            codes = NULL;
        }
    }

    map_free(&first_nodes);
    return codes;
}

bool paraver_names_build(struct paraver_names *names, const struct trace *trace) {
    *names = (struct paraver_names){
        number_nodes(trace->paths, TYPE_REGION), number_nodes(trace->stacks, TYPE_SAMPLE),
        calloc((size_t)trace->counters.count + 1, sizeof *names->counters)};

    for (uint32_t i = 0; names->counters && i < trace->counters.count; i++) {
        const char *name = trace->counters.items[i].name;
        if (path_has_suffix(name, "PAPI_TOT_INS"))
            names->counters[i] = TYPE_INSTRUCTIONS;
        else if (path_has_suffix(name, "PAPI_TOT_CYC"))
            names->counters[i] = TYPE_CYCLES;
        else
            names->counters[i] = FIRST_OWN_COUNTER + i;
    }

    return names->paths && names->stacks && names->counters;
}

static void describe_type(struct text *text, uint32_t type, const char *label) {
    text_printf(text, "\nEVENT_TYPE\n9 %u ", type);
    text_add_printable(text, *label ? label : "-");
    text_add_char(text, '\n');
}

static void describe_values(struct text *text, const struct profile *tree,
                            const struct paraver_code *codes, uint32_t type, const char *label,
                            const char *zero) {
    struct map described = {0};
    describe_type(text, type, label);
    text_printf(text, "VALUES\n0 %s\n", zero);

    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        const char *name = tree->nodes.items[node].name;
        if (codes[node].type != type || map_find(&described, codes[node].value) != MAP_NONE)
            continue;
        text->failed |= !map_add(&described, codes[node].value, node);
        text_printf(text, "%u ", codes[node].value);
        text_add_printable(text, *name ? name : "-");
        text_add_char(text, '\n');
    }

    map_free(&described);
}

void paraver_names_describe(const struct paraver_names *names, const struct trace *trace,
                            struct text *text) {
    static const char *const families[] = {"MPI Point-to-point", "MPI Collective Comm", "MPI Other",
                                           "MPI One-sided", "MPI I/O"};
    static const char *const details[] = {"Send Size in MPI Global OP",
                                          "Recv Size in MPI Global OP", "Root in MPI Global OP",
                                          "Communicator in MPI Global OP"};

    text_add(text, "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS "
                   "NANOSEC\n\nDEFAULT_SEMANTIC\n\nTHREAD_FUNC State As Is\n");

    text_add(text, "\nSTATES\n");
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (states[i].name)
            text_printf(text, "%zu %s\n", i, states[i].name);
    }

    text_add(text, "\nSTATES_COLOR\n");
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (states[i].name)
            text_printf(text, "%zu {%s}\n", i, states[i].color);
    }

    for (uint32_t i = 0; i < COUNT_OF(families); i++)
        describe_values(text, trace->paths, names->paths, TYPE_MPI_FIRST + i, families[i],
                        "Outside MPI");

    for (uint32_t i = 0; i < COUNT_OF(details); i++)
        describe_type(text, TYPE_COLLECTIVE_SENT + i, details[i]);

    describe_values(text, trace->paths, names->paths, TYPE_REGION, "User function", "End");
    describe_values(text, trace->stacks, names->stacks, TYPE_SAMPLE, "Sampled function", "Unknown");
    describe_type(text, TYPE_ITERATION, "Iteration begins (its length in ns)");
    describe_type(text, TYPE_FLUSH, "Trace flush begins (its length in ns)");

    for (uint32_t i = 0; i < trace->counters.count; i++)
        describe_type(text, names->counters[i], trace->counters.items[i].name);
    text_add_char(text, '\n');
}

void paraver_names_free(struct paraver_names *names) {
    free(names->paths);
    free(names->stacks);
    free(names->counters);
}
