/* merge RANKTAP FOLDER RANKS PROFILE...: the cost of merging large jobs whose ranks are copies of
 * the profile's first, and of reporting on them. RANKS is the size of one job, or 0 for a series.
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
#include "modes/hangs/mismatch.h"
#include "naming.h"
#include "profile/stacks.h"
#include "recorded.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

enum { NODES = 2000, FLUSH_LIMIT_BYTES = 32 << 20 };

/* One rank, on its way through the merge. */
struct rank {
    const struct job *job;
    struct profile *profile;
    double seconds;            /* Along the longest path that leads here. */
    profile_number sampled_ns; /* What its stacks should add up to. */
};

/* What precedes a message in the file that carries it. */
struct envelope {
    double seconds;
    size_t bytes;
    profile_number sampled_ns;
};

static double cpu_seconds(void) { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }

/* The sum over a tree or a table. */
static profile_number total_of(const struct profile *profile, uint32_t top, const char *name) {
    uint32_t metric = profile_find_metric(profile, name);
    profile_number total = 0;

    for (uint32_t node = top; node != PROFILE_NONE; node = profile_walk(profile, top, node)) {
        const struct profile_cell *cell = profile_find_cell(profile, node, metric);
        total += cell ? cell->sum : 0;
        profile_compact(profile);
    }
    return total;
}

static profile_number table_total(const struct profile *profile, const char *table,
                                  const char *metric) {
    return total_of(profile, profile_find_table(profile, table), metric);
}

/* Makes the rank hold a profile, with the settings that it has inside a job. */
static struct rank holding(struct rank rank, struct profile *profile) {
    profile->compaction.enabled = true;
    profile->limit_bytes = FLUSH_LIMIT_BYTES / 5;
    for (uint32_t node = 0; node < profile->nodes.count; node++)
        compact_note_expanded(profile, node);

    rank.profile = profile;
    rank.sampled_ns = table_total(profile, TABLE_STACKS, METRIC_SAMPLED_SELF);
    return rank;
}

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
    struct envelope envelope = {rank.seconds + cpu_seconds() - start, message.length,
                                rank.sampled_ns};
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
    rank->sampled_ns += envelope.sampled_ns;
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
        model = holding(model, job_move(model.job, model.profile, number));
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
            struct rank sender =
                holding((struct rank){.job = rank->job}, job_move(rank->job, first, number + step));
            gather_all(&sender, number + step, first);
            send_profile(sender, wire);
        }
        receive_profile(rank, wire);
    }
}

enum { RANKS, CALLS, SENT, MATRIX, SITE_CALLS, GROUP_CALLS, TEAM_CALLS, WRITTEN, TOTALS };

static void find_totals(const struct profile *profile, profile_number *totals) {
    totals[RANKS] = profile->ranks.count;
    totals[CALLS] = total_of(profile, PROFILE_ROOT, METRIC_CALLS);
    totals[SENT] = total_of(profile, PROFILE_ROOT, "p2p.sent");
    totals[SITE_CALLS] = table_total(profile, TABLE_CALLSITES, METRIC_CALLS);
    totals[GROUP_CALLS] = table_total(profile, "communicators", METRIC_CALLS);
    totals[TEAM_CALLS] = table_total(profile, "teams", METRIC_CALLS);
    totals[WRITTEN] = table_total(profile, "files", "files.written");

    totals[MATRIX] = 0;
    for (uint32_t i = 0; i < profile->pairs.count; i++)
        totals[MATRIX] += profile->pairs.items[i].bytes;
}

static void check_totals(const struct rank *root, const profile_number *of_one_rank) {
    profile_number totals[TOTALS];
    find_totals(root->profile, totals);

    for (int i = 0; i < TOTALS; i++)
        require(totals[i] == of_one_rank[i] * root->job->size, "the merged totals are wrong");
    require(table_total(root->profile, TABLE_STACKS, METRIC_SAMPLED_SELF) == root->sampled_ns,
            "the merged stacks have lost time");
}

static void merge_job(const struct job *job, bool every_rank, const char *path) {
    struct rank root = holding((struct rank){.job = job}, job_first_rank(job));
    profile_number of_one_rank[TOTALS];
    find_totals(root.profile, of_one_rank);

    if (every_rank)
        gather_all(&root, 0, job_first_rank(job));
    else
        gather_by_copies(&root);

    struct error error;
    double start = cpu_seconds();
    profile_finish(root.profile);
    mismatch_judge_finished(root.profile);
    require(cali_keep_file(root.profile, path, KEEP_REPLACING, NULL, &error), error.text);
    root.seconds += cpu_seconds() - start;

    struct stat file;
    struct rusage usage;
    require(stat(path, &file) == 0 && getrusage(RUSAGE_SELF, &usage) == 0, "the file is missing");
    check_totals(&root, of_one_rank);

    double naming = job->recorded ? naming_seconds(job->size) : 0;
    printf("%6.2f s %5.2f s %4.0f MB %4.0f MB %6u", naming + root.seconds, naming,
           peak_megabytes(&usage), (double)file.st_size / 1e6, root.profile->nodes.count);
}

struct row {
    const char *label;
    uint32_t size;
    bool is_recorded, every_rank;
    unsigned own;
};

static void print_row(char *ranktap, char *path, const struct profile *recorded, struct row row) {
    static char *const formats[] = {"--format=text", "--format=json", "--format=html"};
    struct job job = {.size = row.size,
                      .recorded = row.is_recorded ? recorded : NULL,
                      .nodes = NODES,
                      .own = row.own};

    printf("%7u %-20s", row.size, row.label);
    if (in_child()) {
        merge_job(&job, row.every_rank, path);
        exit(0);
    }

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct cost report = cost_of((char *[]){ranktap, "report", formats[i], path, NULL});
        printf(" %5.2f s", report.cpu_seconds);
        if (i == 0)
            printf(" %4.0f MB", report.peak_megabytes);
    }
    putchar('\n');
}

int main(int argc, char **argv) {
    static const struct row series[] = {
        {"diagnose, no copies", 100, true, true, 0},
        {"diagnose", 100, true, false, 0},
        {"diagnose", 1000, true, false, 0},
        {"diagnose", 10000, true, false, 0},
        {"diagnose", 100000, true, false, 0},
        {"diagnose", 1000000, true, false, 0},
        {"comm.stats", 100000, false, false, 0},
        {"all names their own", 100000, false, false, OWN_EVERYTHING},
    };
    require(argc > 4, "usage: merge RANKTAP FOLDER RANKS PROFILE...");
    uint32_t size = (uint32_t)strtoul(argv[3], NULL, 10);
    struct profile *recorded = recorded_read(argv + 4, (size_t)argc - 4);
    struct text path = {0};
    text_printf(&path, "%s/merged.cali", argv[2]);

    printf("%-28s%-40s%s\n", "", "The merge, with 26 neighbours a rank", "ranktap report");
    printf("%7s %-20s%8s %7s %7s %7s %6s %7s %7s %7s %7s\n", "ranks", "", "path", "naming",
           "memory", "file", "nodes", "text", "memory", "JSON", "HTML");
    if (size)
        print_row(argv[1], path.bytes, recorded, (struct row){"diagnose", size, true, false, 0});
    for (size_t i = 0; !size && i < COUNT_OF(series); i++)
        print_row(argv[1], path.bytes, recorded, series[i]);

    puts("Targets for 100000 ranks: a path under 2 s, memory under 256 MB, a file under 50 MB, "
         "text under 1 s");
    text_free(&path);
    profile_free(recorded);
    return 0;
}
