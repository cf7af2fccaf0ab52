/* File I/O on two ranks. In most cases each rank writes 10 ints and then reads 6. */
#include "cases.h"

#define PATH "files.tmp"
#define WRITTEN out, 10, MPI_INT
#define READ in, 6, MPI_INT
#define AT file, 400 * rank

static MPI_File file;
static MPI_Request request;
static MPI_Status *status;

static void check_moved(int ints) { CHECK(status == MPI_STATUS_IGNORE || ints_in(status) == ints); }

#define BLOCKING(call, ...) (call(__VA_ARGS__, status), check_moved(ints))
#define IMMEDIATE(call, ...) (call(__VA_ARGS__, &request), BLOCKING(MPI_Wait, &request))

/* Each form, under its name with `suffix` at the end: nothing, or _c. */
#define TRANSFERS(suffix, direction, ...)                                     \
    do {                                                                      \
        BLOCKING(MPI_File_##direction##_at##suffix, AT, __VA_ARGS__);         \
        BLOCKING(MPI_File_##direction##_at_all##suffix, AT, __VA_ARGS__);     \
        BLOCKING(MPI_File_##direction##suffix, file, __VA_ARGS__);            \
        BLOCKING(MPI_File_##direction##_all##suffix, file, __VA_ARGS__);      \
        BLOCKING(MPI_File_##direction##_shared##suffix, file, __VA_ARGS__);   \
        BLOCKING(MPI_File_##direction##_ordered##suffix, file, __VA_ARGS__);  \
        IMMEDIATE(MPI_File_i##direction##_at##suffix, AT, __VA_ARGS__);       \
        IMMEDIATE(MPI_File_i##direction##_at_all##suffix, AT, __VA_ARGS__);   \
        IMMEDIATE(MPI_File_i##direction##suffix, file, __VA_ARGS__);          \
        IMMEDIATE(MPI_File_i##direction##_all##suffix, file, __VA_ARGS__);    \
        IMMEDIATE(MPI_File_i##direction##_shared##suffix, file, __VA_ARGS__); \
        MPI_File_##direction##_at_all_begin##suffix(AT, __VA_ARGS__);         \
        BLOCKING(MPI_File_##direction##_at_all_end, file, buffer);            \
        MPI_File_##direction##_all_begin##suffix(file, __VA_ARGS__);          \
        BLOCKING(MPI_File_##direction##_all_end, file, buffer);               \
        MPI_File_##direction##_ordered_begin##suffix(file, __VA_ARGS__);      \
        BLOCKING(MPI_File_##direction##_ordered_end, file, buffer);           \
    } while (0)

static void writes(void) {
    const int *buffer = out, ints = 10;
    TRANSFERS(, write, WRITTEN);
}

static void reads(void) {
    int *buffer = in, ints = 6;
    TRANSFERS(, read, READ);
}

#if MPI_VERSION >= 4
static void writes_c(void) {
    const int *buffer = out, ints = 10;
    TRANSFERS(_c, write, WRITTEN);
}

static void reads_c(void) {
    int *buffer = in, ints = 6;
    TRANSFERS(_c, read, READ);
}
#endif

enum { FILE_BYTES = 4000 };

/* Three ints are left at the first offset, and none at the second. */
static void short_read(void) {
    MPI_File_read_at(file, FILE_BYTES - 12, in, 100, MPI_INT, status);
    check_moved(3);
    MPI_File_read_at(file, FILE_BYTES, in, 100, MPI_INT, status);
    check_moved(0);
    CHECK(in[2] == out[999] && in[3] == 0);
}

/* One Waitall completes a write, a read and a message. */
static void mixed_requests(void) {
    MPI_Request requests[3];
    MPI_File_iwrite_at(AT, WRITTEN, &requests[0]);
    MPI_File_iread_at(file, 2000, READ, &requests[1]);
    MPI_Irecv(in + 100, 100, MPI_INT, peer, 0, WORLD, &requests[2]);
    MPI_Send(out, 1, MPI_INT, peer, 0, WORLD);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

/* MPICH converts by calling MPI_Pack_external and the like, which are not the program's calls. */
static void external32(void) {
    MPI_File_set_view(AT, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 0, WRITTEN, status);
    check_moved(10);
    MPI_File_read_at(file, 0, READ, status);
    check_moved(6);
    CHECK(in[5] == out[5]);
}

/* The status still holds an earlier call's count. */
static void failed(void) {
    CHECK(MPI_File_write_at(AT, out, -1, MPI_INT, status) != MPI_SUCCESS);
    CHECK(MPI_File_read_at(AT, in, 1, MPI_DATATYPE_NULL, status) != MPI_SUCCESS);
}

/* Each case gets a new file of FILE_BYTES, once keeping its statuses and once ignoring them. */
static void run_on_file(const char *name, void (*body)(void)) {
    static MPI_Status kept;
    const int mode = MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    for (int ignoring = 0; ignoring < 2; ignoring++) {
        char region[64];
        snprintf(region, sizeof region, "%s %s", name, ignoring ? "ignored" : "kept");
        status = ignoring ? MPI_STATUS_IGNORE : &kept;
        if (rank == 0) {
            FILE *stream = fopen(PATH, "wb");
            CHECK(stream && fwrite(out, FILE_BYTES, 1, stream) == 1 && fclose(stream) == 0);
        }
        MPI_Barrier(WORLD);
        CHECK(MPI_File_open(WORLD, PATH, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
        MPI_File_set_errhandler(file, body == failed ? MPI_ERRORS_RETURN : MPI_ERRORS_ARE_FATAL);
        run_case(region, body);
        MPI_File_close(&file);
        MPI_Barrier(WORLD);
    }
}

int main(void) {
    start_job(2, MPI_THREAD_SINGLE);
    run_on_file("writes", writes);
    run_on_file("reads", reads);
#if MPI_VERSION >= 4
    run_on_file("writes_c", writes_c);
    run_on_file("reads_c", reads_c);
#endif
    run_on_file("short_read", short_read);
    run_on_file("mixed_requests", mixed_requests);
    run_on_file("external32", external32);
    run_on_file("failed", failed);
    MPI_Finalize();
    return 0;
}
