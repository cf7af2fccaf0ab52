#include "tools/calibrate/measure.h"

#include "base/array.h"

#include <math.h>

enum { TAG_DATA, TAG_CONTROL };
/* Each figure is the median of this many means, taken in turn with all the others, so that a
 * disturbance spoils few of them. */
enum { ROUNDS = 9, SMALLEST_BYTES = 256, USUAL_FIGURES = 30, MOST_REPEATS = 1 << 14 };
enum { SMALL_SIZES = 5 };
#define DISTURBED_RATIO 10
#define LEAST_TIMEOUT_SECONDS 0.005
#define STEADY_RATIO 1.5 /* Of the median round to the best. */

enum trial { PING_PONG, LATE_RECEIVE, EXCHANGE };

static void send_data(const struct probe *probe, int bytes) {
    MPI_Send(probe->out, bytes, MPI_BYTE, probe->partner, TAG_DATA, MPI_COMM_WORLD);
}

static void receive_data(const struct probe *probe, int bytes) {
    MPI_Recv(probe->in, bytes, MPI_BYTE, probe->partner, TAG_DATA, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}

/* Both get the first rank's value. */
static double share_first_value(const struct probe *probe, double value) {
    if (probe->first)
        MPI_Send(&value, 1, MPI_DOUBLE, probe->partner, TAG_CONTROL, MPI_COMM_WORLD);
    else
        MPI_Recv(&value, 1, MPI_DOUBLE, probe->partner, TAG_CONTROL, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return value;
}

static int by_value(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* Also sorts them. */
static double median(double *values, int count) {
    array_sort(values, (size_t)count, sizeof *values, by_value);
    return values[(count - 1) / 2];
}

/* A repeat during which a rank lost its core says nothing of the network. */
static double undisturbed_mean(double *values, int count) {
    double most = DISTURBED_RATIO * median(values, count), sum = 0;
    int kept = 0;
    for (; kept < count && values[kept] <= most; kept++)
        sum += values[kept];
    return kept ? sum / kept : 0;
}

/* Means, in seconds. */
struct result {
    double whole, part;
};

/* The part is the send of a ping-pong, or a receive made `pause` seconds after the ping, by when
 * the answer has arrived. */
static struct result run_trial(const struct probe *probe, enum trial trial, int bytes, int repeats,
                               double pause) {
    static double wholes[MOST_REPEATS], parts[MOST_REPEATS];
    double end = MPI_Wtime();
    for (int i = 0; i < repeats; i++) {
        double begin = end, mark = end;
        if (trial == EXCHANGE) {
            MPI_Sendrecv(probe->out, bytes, MPI_BYTE, probe->partner, TAG_DATA, probe->in, bytes,
                         MPI_BYTE, probe->partner, TAG_DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else if (!probe->first) {
            receive_data(probe, bytes);
            send_data(probe, bytes);
        } else if (trial == PING_PONG) {
            send_data(probe, bytes);
            mark = MPI_Wtime();
            receive_data(probe, bytes);
        } else {
            send_data(probe, bytes);
            for (double until = MPI_Wtime() + pause; mark < until;)
                mark = MPI_Wtime();
            receive_data(probe, bytes);
        }

        end = MPI_Wtime();
        wholes[i] = end - begin;
        parts[i] = trial == PING_PONG ? mark - begin : end - mark;
    }

    return (struct result){undisturbed_mean(wholes, repeats), undisturbed_mean(parts, repeats)};
}

/* As many repeats as fit its share of the time, judged by a first few that also warm up. */
static struct result run_timed(const struct probe *probe, enum trial trial, int bytes,
                               double pause) {
    double each = share_first_value(probe, run_trial(probe, trial, bytes, 2, pause).whole);
    double repeats = probe->seconds / (ROUNDS * USUAL_FIGURES) / fmax(each, 1e-7);
    return run_trial(probe, trial, bytes, (int)fmax(1, fmin(MOST_REPEATS, repeats)), pause);
}

double measure_one_way(const struct probe *probe, int bytes) {
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        times[round] = run_timed(probe, PING_PONG, bytes, 0).whole / 2;
    return median(times, ROUNDS);
}

/* Whether a send ends while the other rank is in MPI, but waiting for something else. */
static bool is_eager(const struct probe *probe, int bytes, double timeout_seconds) {
    int done = false;
    MPI_Request request = MPI_REQUEST_NULL;
    if (probe->first) {
        MPI_Isend(probe->out, bytes, MPI_BYTE, probe->partner, TAG_DATA, MPI_COMM_WORLD, &request);
        for (double until = MPI_Wtime() + timeout_seconds; !done;) {
            bool late = MPI_Wtime() > until;
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
            if (late)
                break;
        }
    }

    bool eager = share_first_value(probe, done) != 0;
    if (!probe->first)
        receive_data(probe, bytes);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    run_trial(probe, PING_PONG, 0, 1, 0);
    return eager;
}

static int find_eager_limit(const struct probe *probe) {
    int low = 0, high = MEASURE_LARGEST_BYTES / 2;
    run_trial(probe, PING_PONG, high, 1, 0);

    double timeout_seconds =
        fmax(LEAST_TIMEOUT_SECONDS, run_trial(probe, PING_PONG, high, 1, 0).whole);
    while (low < high) {
        int middle = low + (high - low + 1) / 2;
        if (is_eager(probe, middle, timeout_seconds))
            low = middle;
        else
            high = middle - 1;
    }

    return low;
}

static void choose_sizes(struct timings *timings, int limit) {
    for (int bytes = 0; bytes <= MEASURE_LARGEST_BYTES;
         bytes = bytes ? 2 * bytes : SMALLEST_BYTES) {
        /* Between sizes that lie close, a slope would be all noise. */
        bool near_limit = bytes && fabs((double)bytes - limit) < limit / 4.0;
        if (!near_limit && bytes != limit)
            timings->sizes[timings->count++].bytes = bytes;
    }

    timings->sizes[timings->count++].bytes = limit;
    timings->sizes[timings->count++].bytes = limit + 1;
    array_sort(timings->sizes, timings->count, sizeof *timings->sizes, by_value);
}

void measure_network(const struct probe *probe, struct timings *timings) {
    static double one_way[NETWORK_RANGE_LIMIT][ROUNDS], send[NETWORK_RANGE_LIMIT][ROUNDS],
        receive[NETWORK_RANGE_LIMIT][ROUNDS], exchange[ROUNDS];
    int limit = find_eager_limit(probe);

    *timings = (struct timings){.eager_limit = limit};
    choose_sizes(timings, limit);

    /* A slow or busy machine gets fewer rounds. */
    int round = 0;
    for (double until = MPI_Wtime() + 2 * probe->seconds;
         round < ROUNDS && (!round || share_first_value(probe, MPI_Wtime() < until)); round++) {
        for (uint32_t i = 0; i < timings->count; i++) {
            int bytes = (int)timings->sizes[i].bytes;
            struct result result = run_timed(probe, PING_PONG, bytes, 0);
            one_way[i][round] = result.whole / 2;
            if (bytes <= limit) {
                send[i][round] = result.part;
                receive[i][round] = run_timed(probe, LATE_RECEIVE, bytes, 1.5 * result.whole).part;
            }
        }

        exchange[round] = run_timed(probe, EXCHANGE, MEASURE_LARGEST_BYTES, 0).whole;
    }

    for (uint32_t i = 0; i < timings->count; i++)
        timings->sizes[i] = (struct timing){timings->sizes[i].bytes, median(one_way[i], round),
                                            median(send[i], round), median(receive[i], round)};

    double small[SMALL_SIZES];
    for (uint32_t i = 0; i < SMALL_SIZES; i++)
        small[i] = timings->sizes[i].one_way;

    timings->small = median(small, SMALL_SIZES);

    /* Disturbances only add time, and within one protocol a smaller message is no slower. */
    for (uint32_t i = timings->count - 1; i--;)
        if (timings->sizes[i].bytes != limit)
            timings->sizes[i].one_way =
                fmin(timings->sizes[i].one_way, timings->sizes[i + 1].one_way);

    timings->exchange = median(exchange, round);
    timings->steady =
        round > ROUNDS / 2 && timings->sizes[0].one_way < STEADY_RATIO * one_way[0][0];
}
