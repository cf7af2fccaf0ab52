/* Times file calls before MPI_Init, when nothing is wrapped yet, and after it. */
#include "batches.h"

#include <mpi.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROUNDS = 100 };

static FILE *stream;
static int file;
static double value;

static void check(int succeeded) {
    if (!succeeded)
        abort();
}

static void buffered_fwrite(void) { check(fwrite(&value, sizeof value, 1, stream) == 1); }

static void small_write(void) { check(pwrite(file, &value, sizeof value, 0) > 0); }

static void flushed_line(void) { check(fputs("line\n", stream) >= 0 && fflush(stream) == 0); }

static void open_and_close(void) { check(close(open("data", O_RDONLY)) == 0); }

static void stat_by_name(void) { check(stat("data", &(struct stat){0}) == 0); }

static struct {
    const char *label;
    void (*step)(void);
    double bare_ns;
} cases[] = {{"buffered fwrite of 8 bytes", buffered_fwrite, 0},
             {"write of 8 bytes", small_write, 0},
             {"fputs and fflush", flushed_line, 0},
             {"open and close", open_and_close, 0},
             {"stat", stat_by_name, 0}};

static double fastest_ns(void (*step)(void)) {
    rewind(stream);
    return compare_batches(step, step, ROUNDS / 2).with_ns;
}

int main(int argc, char **argv) {
    stream = fopen("stream", "w");
    file = open("data", O_WRONLY | O_CREAT, 0644);
    check(stream && file >= 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cases[i].bare_ns = fastest_ns(cases[i].step);

    MPI_Init(&argc, &argv);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double ns = fastest_ns(cases[i].step);
        printf("%-34s %5.2f times %6.0f ns\n", cases[i].label, ns / cases[i].bare_ns,
               cases[i].bare_ns);
    }
    return MPI_Finalize();
}
