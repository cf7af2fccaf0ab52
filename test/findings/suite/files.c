/* files CASE STEPS [fixed]: as causes.c, with ways to lose time on files. */
#include <mpi.h>

#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CELLS = 100000, LINES = 20000, LARGE_BYTES = 64 << 20 };

static int rank, size;
static bool fixed;
static char own_name[32];
static double cells[CELLS], step_start;

static void check(bool succeeded) {
    if (!succeeded)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void relax(int sweeps, int count) {
    for (int sweep = 0; sweep < sweeps; sweep++) {
        for (int i = 0; i < count; i++)
            cells[i] = cos(i + sweep);
    }
}

static FILE *open_stream(const char *mode) {
    FILE *stream = fopen(own_name, mode);
    check(stream);
    return stream;
}

static void save_cells(void) {
    FILE *stream = open_stream("a");
    check(fwrite(cells, sizeof cells / 4, 1, stream) == 1);
    fclose(stream);
}

static void healthy(void) {
    relax(12, CELLS);
    save_cells();
}

/* Balanced even where one core is slower than another. */
static void paced(void) {
    save_cells();
    while (MPI_Wtime() < step_start + 0.03)
        relax(1, 1000);
}

static void flushes(void) {
    FILE *stream = open_stream("a");
    for (int i = 0; i < LINES; i++) {
        fputs("a line of the log\n", stream);
        if (!fixed)
            fflush(stream); /* cause: flushes */
    }
    fclose(stream);
}

static void unbuffered(void) {
    if (rank != 0)
        return;

    FILE *stream = open_stream("a");
    if (!fixed)
        setvbuf(stream, NULL, _IONBF, 0);
    for (int i = 0; i < LINES; i++)
        check(fwrite(cells + i, sizeof *cells, 1, stream) == 1); /* cause: unbuffered */
    fclose(stream);
}

/* The whole use of the file is one line, so that it is the costliest whichever call is. */
#define APPEND(data, bytes)                                                  \
    do {                                                                     \
        int file = open(own_name, O_WRONLY | O_CREAT | O_APPEND, 0644);      \
        check(write(file, data, bytes) == (ssize_t)(bytes) && !close(file)); \
    } while (0)

static void opens(void) {
    int at_once = fixed ? LINES / 4 : 1;
    for (int i = 0; i < LINES / 4; i += at_once)
        APPEND(cells + i, at_once * sizeof *cells); /* cause: opens */
}

static void one_writer(void) {
    static char all[LARGE_BYTES];
    size_t bytes = fixed ? sizeof all / size : sizeof all;
    if (rank != 0 && !fixed)
        return;

    int file = open(own_name, O_WRONLY | O_CREAT, 0644);
    check(write(file, all, bytes) == (ssize_t)bytes); /* cause: one_writer */
    close(file);
}

static void independent(void) {
    static MPI_File file;
    MPI_Offset start = (MPI_Offset)sizeof *cells * LINES * rank;
    if (!file)
        MPI_File_open(MPI_COMM_WORLD, "output", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                      &file);

    if (fixed)
        MPI_File_write_at_all(file, start, cells, LINES, MPI_DOUBLE, MPI_STATUS_IGNORE);
    for (int i = 0; !fixed && i < LINES / 4; i++, start += 4 * sizeof *cells)
        MPI_File_write_at(file, start, cells, 4, MPI_DOUBLE, /* cause: independent */
                          MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"healthy", healthy},        {"paced", paced}, {"flushes", flushes},
                 {"unbuffered", unbuffered},  {"opens", opens}, {"one_writer", one_writer},
                 {"independent", independent}};

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    snprintf(own_name, sizeof own_name, "output.%d", rank);
    fixed = argc > 3;

    size_t chosen = 0;
    while (strcmp(cases[chosen].name, argv[1]) != 0)
        check(++chosen < sizeof cases / sizeof *cases);

    for (long steps = strtol(argv[2], NULL, 10); steps > 0; steps--) {
        step_start = MPI_Wtime();
        relax(3, CELLS);
        cases[chosen].run();
        MPI_Barrier(MPI_COMM_WORLD); /* wait: all */
    }

    return MPI_Finalize();
}
