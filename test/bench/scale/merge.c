/* merge RANKTAP FOLDER: the cost of merging large jobs, and of reporting on them.
 * merge RANKTAP FOLDER RANKS: one job, with every rank's merges carried out.
 *
 * The steps are those of lib/job/mpi/exchange.c, less the network. Each is timed in CPU seconds,
 * and a rank takes a message at the later of the times when it is ready and when the message is.
 *
 * Subtrees of one size cost the same, so one of each size is enough. When rank 0 has merged 2^K
 * ranks, a copy with the ranks renumbered is what rank 2^K would hold. That is settled, written
 * and merged like any other message, so rank 0 ends with the profile of the whole job.
 * Senders are other processes, so the peak of memory is that of rank 0, which holds the most. */
#include "cali/cali.h"
#include "job.h"
#include "measure.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

enum { NODES = 2000 };

/* One rank, on its way through the merge. */
struct rank {
    const struct job *job;
    struct profile *profile;
    double seconds; /* Along the longest path that leads here. */
    size_t received_bytes;
};

/* What precedes a message in the file that carries it. */
struct envelope {
    double seconds;
    size_t bytes;
};

static double cpu_seconds(void) { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }

static bool in_child(void) {
    int status;
    fflush(NULL);
    pid_t child = fork();
    require(child == 0 || (child > 0 && waitpid(child, &status, 0) == child && status == 0),
            "the merge failed");
    return child == 0;
}

/* Ends the process. */
static void send_profile(struct rank rank, FILE *wire) {
    struct text message = {0};
    double start = cpu_seconds();
    profile_finish(rank.profile);
    cali_write_bare(rank.profile, &message);
    struct envelope envelope = {rank.seconds + cpu_seconds() - start, message.length};
    _exit(message.failed || !fwrite(&envelope, sizeof envelope, 1, wire) ||
          !fwrite(message.bytes, message.length, 1, wire) || fflush(wire) != 0);
}

static void receive_profile(struct rank *rank, FILE *wire) {
    struct envelope envelope;
    struct error error;
    rewind(wire);
    char *message = fread(&envelope, sizeof envelope, 1, wire) ? malloc(envelope.bytes) : NULL;
    require(message && fread(message, envelope.bytes, 1, wire), "a message was lost");
    double start = cpu_seconds();
    require(cali_merge(rank->profile, message, envelope.bytes, &error), error.text);
    free(message);
    rank->seconds = fmax(rank->seconds, envelope.seconds) + cpu_seconds() - start;
    rank->received_bytes += envelope.bytes;
    fclose(wire);
}

static FILE *new_wire(void) {
    FILE *wire = tmpfile();
    require(wire, "cannot make a temporary file");
    return wire;
}

/* The message of rank `number`, which holds a copy of `model` and then merges `last`, if any. */
static FILE *message_of_copy(struct rank model, uint32_t number, FILE *last) {
    FILE *wire = new_wire();
    if (in_child()) {
        model.profile = job_move(model.job, model.profile, number);
        if (last)
            receive_profile(&model, last);
        send_profile(model, wire);
    }
    if (last)
        fclose(last);
    return wire;
}

static void gather_by_copies(struct rank *root) {
    uint32_t size = root->job->size;
    FILE *tail = NULL; /* From the last size % step ranks, which fill no subtree. */
    for (uint32_t step = 1; step <= size / 2; step *= 2) {
        if (size & step)
            tail = message_of_copy(*root, size - size % (2 * step), tail);
        receive_profile(root, message_of_copy(*root, step, NULL));
    }
    if (tail)
        receive_profile(root, tail);
}

static void gather_all(struct rank *rank, uint32_t number, const struct profile *first) {
    for (uint32_t step = 1; number + step < rank->job->size && !(number & step); step *= 2) {
        FILE *wire = new_wire();
        if (in_child()) {
            struct rank sender = {rank->job, job_move(rank->job, first, number + step), 0, 0};
            gather_all(&sender, number + step, first);
            send_profile(sender, wire);
        }
        receive_profile(rank, wire);
    }
}

struct totals {
    profile_number calls, sent_bytes, matrix_bytes, ranks;
};

static struct totals totals_of(const struct profile *profile) {
    struct totals totals = {.ranks = profile->ranks.count};
    uint32_t calls = profile_find_metric(profile, METRIC_CALLS),
             sent = profile_find_metric(profile, "p2p.sent");
    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        const struct profile_cell *cell = profile_find_cell(profile, node, calls);
        totals.calls += cell ? cell->sum : 0;
        cell = profile_find_cell(profile, node, sent);
        totals.sent_bytes += cell ? cell->sum : 0;
    }
    for (uint32_t i = 0; i < profile->pairs.count; i++)
        totals.matrix_bytes += profile->pairs.items[i].bytes;
    return totals;
}

static void merge_job(const struct job *job, bool every_rank, const char *path) {
    struct rank root = {job, job_first_rank(job), 0, 0};
    struct totals one = totals_of(root.profile);
    if (every_rank)
        gather_all(&root, 0, job_first_rank(job));
    else
        gather_by_copies(&root);
    struct error error;
    struct stat file;
    struct rusage usage;
    double start = cpu_seconds();
    profile_finish(root.profile);
    require(cali_write_file(root.profile, path, &error), error.text);
    root.seconds += cpu_seconds() - start;
    struct totals all = totals_of(root.profile);
    require(all.ranks == job->size && all.calls == one.calls * job->size &&
                all.sent_bytes == one.sent_bytes * job->size &&
                all.matrix_bytes == one.matrix_bytes * job->size,
            "the merged totals are wrong");
    require(stat(path, &file) == 0 && getrusage(RUSAGE_SELF, &usage) == 0, "the file is missing");
    printf("%6.2f s %6.1f MB %5.0f MB %5.1f MB %6u", root.seconds,
           (double)root.received_bytes / 1e6, peak_megabytes(&usage), (double)file.st_size / 1e6,
           root.profile->nodes.count);
}

static void print_row(char *ranktap, char *path, const char *label, struct job job,
                      bool every_rank) {
    printf("%6u %-26s", job.size, label);
    if (in_child()) {
        merge_job(&job, every_rank, path);
        exit(0);
    }
    struct cost report = cost_of((char *[]){ranktap, "report", path, NULL});
    printf(" %5.2f s %4.0f MB\n", report.cpu_seconds, report.peak_megabytes);
}

int main(int argc, char **argv) {
    static const struct {
        const char *label;
        uint32_t size;
        unsigned own;
        bool every_rank;
    } rows[] = {
        {"every rank carried out", 200, 0, true},
        {"", 200, 0, false},
        {"", 1000, 0, false},
        {"", 10000, 0, false},
        {"", 100000, 0, false},
        {"own frames and table rows", 100000, OWN_ROWS, false},
        {"own names of every kind", 1000, OWN_EVERYTHING, false},
        {"own names of every kind", 100000, OWN_EVERYTHING, false},
    };
    struct text path = {0};
    require(argc == 3 || argc == 4, "usage: merge RANKTAP FOLDER [RANKS]");
    printf("The merge, with %d nodes and 26 neighbours on each rank\n", NODES);
    printf("%6s %-26s%8s %9s %8s %8s %6s %15s\n", "ranks", "", "path", "to rank 0", "memory",
           "file", "nodes", "ranktap report");
    text_printf(&path, "%s/merged.cali", argv[2]);
    if (argc == 4)
        print_row(argv[1], path.bytes, rows[0].label,
                  (struct job){.size = (uint32_t)strtoul(argv[3], NULL, 10), .nodes = NODES}, true);
    for (size_t i = 0; argc == 3 && i < COUNT_OF(rows); i++) {
        print_row(argv[1], path.bytes, rows[i].label,
                  (struct job){.size = rows[i].size, .nodes = NODES, .own = rows[i].own},
                  rows[i].every_rank);
    }
    puts("Targets: the longest path under 2 s; memory under 256 MB; a file under 50 MB");
    text_free(&path);
    return 0;
}
