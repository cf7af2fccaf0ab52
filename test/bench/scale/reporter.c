/* reporter RANKTAP FOLDER [CALI_QUERY]: the cost of aggregating 1,000 profiles of 440 regions. */
#include "base/file.h"
#include "cali/cali.h"
#include "job.h"
#include "measure.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* What the report works out for each region's time, own time and calls. */
#define ACROSS_RUNS(column) "min(" column "),avg(" column "),max(" column ")"

enum { FILES = 1000, DIFFERENT_FILES = 20, REGIONS = 440, RANKS = 4, REPEATS = 3 };
enum { CHANNEL = 16, FIRST_COLUMN = 100, FIRST_REGION = 200 };

static void add_spot_attributes(struct text *text) {
    static const char *const statistics[] = {"min", "max", "avg", "avg.sum", "avg.count", "sum"};
    static const char *const sources[] = {"inclusive#sum#time.duration",
                                          "scale#sum#time.duration.ns", "sum#rc.count"};
    text_add(text, "__rec=node,id=12,attr=10,data=276,parent=3\n"
                   "__rec=node,id=13,attr=8,data=region,parent=12\n"
                   "__rec=node,id=14,attr=10,data=64,parent=3\n"
                   "__rec=node,id=15,attr=8,data=spot.channel,parent=14\n"
                   "__rec=node,id=16,attr=15,data=regionprofile\n"
                   "__rec=node,id=17,attr=10,data=1612,parent=1\n"
                   "__rec=node,id=18,attr=8,data=mpi.world.size,parent=17\n"
                   "__rec=node,id=19,attr=18,data=4\n"
                   "__rec=node,id=20,attr=10,data=2113,parent=5\n"
                   "__rec=node,id=21,attr=10,data=2241,parent=5\n"
                   "__rec=node,id=22,attr=10,data=2113,parent=2\n"
                   "__rec=node,id=23,attr=10,data=2241,parent=2\n"
                   "__rec=node,id=99,attr=8,data=min#min#aggregate.slot,parent=22\n");
    for (int i = 0; i < 18; i++)
        text_printf(text, "__rec=node,id=%d,attr=8,data=%s#%s,parent=%d\n", FIRST_COLUMN + i,
                    statistics[i % 6], sources[i / 6],
                    (i >= 12 || i % 6 == 4 ? 22 : 20) + (i % 6 == 3 || i % 6 == 4));
}

/* The columns and number forms of Caliper's spot config. */
static void write_spot(const struct profile *profile, struct text *text) {
    static const char *const metrics[] = {METRIC_TIME, METRIC_SELF, METRIC_CALLS};
    add_spot_attributes(text);
    for (uint32_t node = PROFILE_ROOT;
         (node = profile_walk(profile, PROFILE_ROOT, node)) != PROFILE_NONE;) {
        const struct profile_node *region = &profile->nodes.items[node];
        text_printf(text, "__rec=node,id=%u,attr=13,data=%s", FIRST_REGION + node, region->name);
        if (region->parent != PROFILE_ROOT)
            text_printf(text, ",parent=%u", FIRST_REGION + region->parent);
        text_printf(text, "\n__rec=ctx,ref=%u=%d,attr=99", FIRST_REGION + node, CHANNEL);
        for (int i = 0; i < 18; i++)
            text_printf(text, "=%d", FIRST_COLUMN + i);
        text_printf(text, ",data=%u", node);
        for (size_t i = 0; i < COUNT_OF(metrics); i++) {
            const struct profile_cell *cell =
                profile_find_cell(profile, node, profile_find_metric(profile, metrics[i]));
            double unit = i < 2 ? 1e9 : 1, sum = (double)cell->sum / unit;
            text_printf(text, "=%g=%g=%g=%g=%d=%g", (double)cell->min / unit,
                        (double)cell->max / unit, sum / RANKS, sum, RANKS, sum);
        }
        text_add_char(text, '\n');
    }
    text_add(text, "__rec=globals,ref=19\n");
}

static struct profile *run_profile(uint32_t number) {
    struct job job = {.size = RANKS, .nodes = REGIONS, .seed = number, .times_only = true};
    struct profile *first = job_first_rank(&job), *whole = job_first_rank(&job);
    for (uint32_t rank = 1; rank < RANKS; rank++) {
        struct profile *other = job_move(&job, first, rank);
        profile_merge(whole, other);
        profile_free(other);
    }
    profile_finish(whole);
    profile_free(first);
    return whole;
}

/* Returns their bytes. */
static size_t write_files(char **paths, void (*write_one)(const struct profile *, struct text *)) {
    size_t bytes = 0;
    for (uint32_t number = 0; number < DIFFERENT_FILES; number++) {
        struct profile *profile = run_profile(number);
        struct text text = {0};
        struct error error;
        write_one(profile, &text);
        for (uint32_t i = number; i < FILES; i += DIFFERENT_FILES) {
            require(file_replace(paths[i], &text, &error), error.text);
            bytes += text.length;
        }
        text_free(&text);
        profile_free(profile);
    }
    return bytes;
}

static struct cost least_cost(char **command) {
    struct cost least = cost_of(command);
    for (int i = 1; i < REPEATS; i++) {
        struct cost cost = cost_of(command);
        least.cpu_seconds = fmin(least.cpu_seconds, cost.cpu_seconds);
        least.wall_seconds = fmin(least.wall_seconds, cost.wall_seconds);
    }
    return least;
}

static void print_cost(const char *program, const char *files, size_t bytes, struct cost cost) {
    printf("%-15s %-22s %4.0f MB %6.2f s %6.2f s %5.0f MB", program, files, (double)bytes / 1e6,
           cost.cpu_seconds, cost.wall_seconds, cost.peak_megabytes);
}

/* `paths` has room for a command's words before it. */
static void print_rows(char *ranktap, char *cali_query, char **paths, const char *files,
                       size_t bytes) {
    static char query[] = "select " ACROSS_RUNS("avg#inclusive#sum#time.duration") "," ACROSS_RUNS(
        "avg#scale#sum#time.duration.ns") "," ACROSS_RUNS("sum#sum#rc.count") " group by path "
                                                                              "format tree";
    struct cost ours =
        least_cost(memcpy(paths - 2, (char *[]){ranktap, "report"}, sizeof(char *[2])));
    print_cost("ranktap report", files, bytes, ours);
    putchar('\n');
    fflush(stdout);
    if (!cali_query)
        return;
    struct cost theirs =
        least_cost(memcpy(paths - 3, (char *[]){cali_query, "-q", query}, sizeof(char *[3])));
    print_cost("cali-query", files, bytes, theirs);
    printf(" %5.1f %5.1f\n", theirs.cpu_seconds / ours.cpu_seconds,
           theirs.wall_seconds / ours.wall_seconds);
}

int main(int argc, char **argv) {
    static char *words[3 + FILES + 1];
    char **paths = words + 3;
    require(argc == 3 || argc == 4, "usage: reporter RANKTAP FOLDER [CALI_QUERY]");
    for (int i = 0; i < FILES; i++)
        require(asprintf(&paths[i], "%s/run-%d.cali", argv[2], i) > 0, "out of memory");
    printf("Aggregating %d profiles of %d regions on %d ranks\n", FILES, REGIONS, RANKS);
    printf("%38s %7s %8s %8s %8s %11s\n", "", "files", "CPU", "elapsed", "memory",
           argv[3] ? "times ours" : "");
    print_rows(argv[1], argv[3], paths, "Caliper's spot", write_files(paths, write_spot));
    print_rows(argv[1], argv[3], paths, "our spot", write_files(paths, cali_write));
    puts("Targets: 4 times as fast as cali-query; memory under 100 MB");
    return 0;
}
