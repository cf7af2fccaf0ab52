/* calls CASE...: uses files in known ways, on each rank. */
#define _GNU_SOURCE
#include <caliper/cali.h>
#include <mpi.h>

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

static int rank;
static char data[1 << 20];

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), abort()))

static const char *own(const char *stem) {
    static char name[64];
    snprintf(name, sizeof name, "%s.%d", stem, rank);
    return name;
}

static int create(const char *name) {
    int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0640);
    CHECK(file >= 0);
    return file;
}

/* 1,111 bytes each way, in four calls. */
static void posix(void) {
    int file = create(own("posix"));
    CHECK(write(file, data, 1) == 1 && pwrite(file, data, 10, 1) == 10);
    CHECK(writev(file, (struct iovec[]){{data, 60}, {data, 40}}, 2) == 100);
    CHECK(pwritev(file, &(struct iovec){data, 1000}, 1, 111) == 1000);
    CHECK(fsync(file) == 0 && fdatasync(file) == 0);

    CHECK(lseek(file, 0, SEEK_SET) == 0 && read(file, data, 1) == 1);
    CHECK(pread(file, data, 10, 0) == 10 && readv(file, &(struct iovec){data, 100}, 1) == 100);
    CHECK(pread(file, data, 5000, 111) == 1000);

    struct stat status;
    CHECK(fstat(file, &status) == 0 && stat(own("./posix"), &status) == 0);
    CHECK((status.st_mode & 0777) == 0640);

    int source = open(own("posix"), O_RDONLY), copy = create(own("copy"));
    CHECK(ftruncate(copy, 0) == 0 && sendfile(copy, source, NULL, 500) == 500);
    CHECK(close(source) == 0 && close(copy) == 0 && close(file) == 0);
}

static void stdio(void) {
    FILE *stream = fopen(own("text"), "w");
    for (int i = 0; i < 3000; i++) {
        fprintf(stream, "%d ", i);
        fputs_unlocked("a", stream);
        putc_unlocked('b', stream);
        fwrite_unlocked("c\n", 2, 1, stream);
    }
    dprintf(fileno(stream), "%s\n", "past the buffer");
    CHECK(fclose(stream) == 0);

    char line[64];
    stream = fopen(own("text"), "r");
    while (fscanf(stream, "%63s", line) == 1 && fgets(line, sizeof line, stream))
        (void)getc_unlocked(stream);
    CHECK(fclose(stream) == 0);

    stream = fopen(own("wide"), "w");
    CHECK(fwprintf(stream, L"%d wide\n", 12) == 8);
    stream = freopen(own("reopened"), "w", stream);
    CHECK(fputs("again", stream) >= 0 && fclose(stream) == 0);

    /* Most of this is still in the buffer when the profile is written. */
    stream = fopen(own("unclosed"), "w");
    for (int i = 0; i < 500; i++)
        fputs("0123456789", stream);
}

static void not_files(void) {
    /* The pipe gets the number that a file has just had, and then a file gets the pipe's. */
    int file = create(own("first")), ends[2];
    CHECK(write(file, data, 7) == 7 && close(file) == 0);
    CHECK(pipe(ends) == 0 && ends[0] == file);
    CHECK(write(ends[1], data, 100) == 100 && read(ends[0], data, 100) == 100);
    CHECK(dup2(create(own("second")), ends[1]) == ends[1] && write(ends[1], data, 9) == 9);

    FILE *stream = fopen(own("third"), "w");
    file = fileno(stream);
    CHECK(fputs("abc", stream) >= 0 && fclose(stream) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && ends[0] == file);
    CHECK(write(ends[0], data, 100) == 100 && read(ends[1], data, 100) == 100);

    stream = popen("echo", "r"); /* NOLINT(cert-env33-c) */
    int kept = create(own("fourth"));
    file = fileno(stream);
    CHECK(fgetc(stream) == '\n' && pclose(stream) == 0);
    CHECK(fcntl(kept, F_DUPFD, file) == file && write(file, data, 4) == 4);

    CHECK(read(open("/etc/passwd", O_RDONLY), data, 10) == 10);
    CHECK(read(open("/proc/self/stat", O_RDONLY), data, 10) == 10);
    CHECK(write(open("/dev/null", O_WRONLY), data, sizeof data) == sizeof data);
    CHECK(open("absent", O_RDONLY) < 0 && close(open(".", O_RDONLY)) == 0);
}

static void write_once(const char *name, size_t bytes) {
    int file = create(name);
    CHECK(write(file, data, bytes) == (ssize_t)bytes && close(file) == 0);
}

/* 300 files of 3 bytes with numbers in their names, and 2,000 of 5 bytes without. */
static void many(void) {
    char name[64];
    for (int i = 0; i < 300; i++) {
        snprintf(name, sizeof name, "case07-step%04d.r%d.h5", i, rank);
        write_once(name, 3);
    }

    for (int i = 0; i < 2000; i++) {
        snprintf(name, sizeof name, "%c%c%c-%d", 'a' + i % 26, 'a' + i / 26 % 26, 'a' + i / 676,
                 rank);
        write_once(name, 5);
        CHECK(unlink(name) == 0);
    }
}

static void *write_numbered(void *number) {
    char name[32];
    snprintf(name, sizeof name, "thread.%d", *(int *)number);
    for (int i = 0; i < 10; i++)
        write_once(name, 5);
    return NULL;
}

static void threads(void) {
    pthread_t each[4];
    int numbers[] = {0, 1, 2, 3};
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&each[i], NULL, write_numbered, &numbers[i]) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(each[i], NULL) == 0);
}

static void odd_name(void) { write_once(own("<b>\033[31m\t\"a*b\",\n"), 4); }

static void missed(void) {
    CHECK(syscall(SYS_write, create(own("raw")), data, sizeof data) == sizeof data);
}

__attribute__((noinline)) static void log_twice(FILE *stream) {
    for (int i = 0; i < 10; i++) {
        CHECK(fputs("1\n", stream) >= 0 && fflush(stream) == 0);   /* site: short */
        CHECK(fputs("123\n", stream) >= 0 && fflush(stream) == 0); /* site: long */
    }
}

/* ranktap asks for this whenever it takes the slow way. */
static _Thread_local int slow_calls;

pid_t getpid(void) {
    slow_calls++;
    return (pid_t)syscall(SYS_getpid);
}

static void repeated(void) {
    FILE *stream = fopen(own("repeated"), "w");
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, own("repeated-mpi"), MPI_MODE_CREATE | MPI_MODE_WRONLY,
                  MPI_INFO_NULL, &file);

    int before = slow_calls;
    for (int i = 0; i < 200; i++) {
        log_twice(stream);
        CHECK(write(fileno(stream), data, 8) == 8);
        MPI_File_write(file, data, 8, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    printf("%d\n", slow_calls - before);
    MPI_File_close(&file);
}

static void regions(void) {
    CALI_MARK_BEGIN("outer");
    FILE *stream = fopen(own("log"), "w");
    log_twice(stream);

    CALI_MARK_BEGIN("inner");
    log_twice(stream);
    CALI_MARK_END("inner");

    fclose(stream);
    CALI_MARK_END("outer");
}

/* Each rank writes 1,111 bytes and reads 600. */
static void mpi(void) {
    MPI_File file, other;
    MPI_Request request;
    MPI_Offset start = 2000L * rank;
    int flags = MPI_MODE_CREATE | MPI_MODE_RDWR;
    MPI_File_open(MPI_COMM_WORLD, "shared.dat", flags, MPI_INFO_NULL, &file);
    MPI_File_open(MPI_COMM_SELF, own("alone"), flags, MPI_INFO_NULL, &other);

    MPI_File_write_at(file, start, data, 1, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, start, data, 10, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_write_at_all_begin(file, start, data, 100, MPI_BYTE);
    MPI_File_write_at_all_end(file, data, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, start, data, 1000, MPI_BYTE, &request);
    MPI_File_write(other, data, 5, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */

    MPI_File_sync(file);
    MPI_File_read_at_all(file, start, data, 600, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&other);
    MPI_File_close(&file);
}

/* Spends 0.2 s on a file, and then 0.2 s asleep. */
static void phases(void) {
    int file = create(own("early"));
    for (double end = MPI_Wtime() + 0.2; MPI_Wtime() < end;)
        CHECK(pwrite(file, data, sizeof data, 0) == sizeof data);

    for (double end = MPI_Wtime() + 0.2; MPI_Wtime() < end;)
        usleep(1000);
}

static void write_and_close(int file, size_t bytes) {
    CHECK(file >= 0 && write(file, data, bytes) == (ssize_t)bytes && close(file) == 0);
}

/* One name and one inode in four folders, as when a new file gets a deleted one's inode. */
static void folders(void) {
    CHECK(mkdir("a", 0700) == 0 && mkdir("b", 0700) == 0);
    CHECK(mkdir("c", 0700) == 0 && mkdir("d", 0700) == 0);
    CHECK(chdir("a") == 0);
    write_and_close(create("out"), 1);
    CHECK(link("out", "../b/out") == 0 && link("out", "../c/out") == 0);
    CHECK(link("out", "../d/out") == 0);

    CHECK(chdir("../b") == 0);
    write_and_close(create("out"), 10);

    CHECK(fchdir(open("../c", O_RDONLY)) == 0);
    write_and_close(create("out"), 100);

    write_and_close(openat(open("../d", O_RDONLY), "out", O_WRONLY), 1000);
    CHECK(chdir("..") == 0);
}

static void tiny_writes(void) {
    int file = create(own("tiny"));
    for (int i = 0; i < 50000; i++)
        CHECK(pwrite(file, data, 8, 0) == 8);
}

static void many_stats(void) {
    CHECK(close(create("asked")) == 0);
    for (int i = 0; i < 50000; i++)
        CHECK(stat("asked", &(struct stat){0}) == 0);
}

static void killed(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGKILL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"posix", posix},
                 {"stdio", stdio},
                 {"not_files", not_files},
                 {"many", many},
                 {"missed", missed},
                 {"odd_name", odd_name},
                 {"mpi", mpi},
                 {"regions", regions},
                 {"phases", phases},
                 {"repeated", repeated},
                 {"threads", threads},
                 {"killed", killed},
                 {"folders", folders},
                 {"tiny_writes", tiny_writes},
                 {"many_stats", many_stats}};

    if (strcmp(argv[1], "before_mpi") == 0)
        regions();

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    umask(0);

    for (int i = 1; i < argc; i++) {
        for (size_t j = 0; j < sizeof cases / sizeof *cases; j++) {
            if (strcmp(argv[i], cases[j].name) == 0)
                cases[j].run();
        }
    }
    return MPI_Finalize();
}
