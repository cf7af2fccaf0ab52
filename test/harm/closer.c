/* closer HOW STEPS: between two runs of regions, takes over every descriptor from 3 up for files
 * of its own. HOW is "close", which closes them all and opens many files, or "dup2", which puts a
 * file in place of each open one. Exits 1 if anything else then uses one of those files. */
#define _GNU_SOURCE 1
#include <caliper/cali.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NUMBERS = 1000, PAGES = 100 };

/* A reader of /proc or of a counter that got this would find what it looks for. */
static const char content[] = "\nrchar: 9000000000000\nwchar: 9000000000000\n"
                              "VmHWM: 9000000000 kB\nVmRSS: 9000000000 kB\n";
static bool taken[NUMBERS];

static void run_steps(const char *name, long steps) {
    cali_begin_region(name);
    for (long i = 0; i < steps; i++) {
        cali_begin_region("step");
        cali_end_region("step");
    }
    cali_end_region(name);
}

static void touch_and_write(const char *name) {
    size_t page = (size_t)getpagesize();
    cali_begin_region(name);
    char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; memory != MAP_FAILED && i < PAGES; i++)
        memory[i * page] = 1;
    if (write(STDOUT_FILENO, "1234\n", 5) != 5)
        exit(2);
    cali_end_region(name);
}

static void take(int number) {
    int file = open("mine.txt", O_RDWR);
    taken[number] = file == number || dup2(file, number) == number;
    if (file != number)
        close(file);
}

/* After ranktap's own work at exit, which is in a library's destructor. */
static void check(int status, void *unused) {
    struct stat file;
    (void)status, (void)unused;
    for (int number = 3; number < NUMBERS; number++) {
        if (taken[number] && (lseek(number, 0, SEEK_CUR) != 0 || fstat(number, &file) != 0 ||
                              file.st_size != sizeof content || file.st_blocks > 256)) {
            fprintf(stderr, "descriptor %d was used\n", number);
            _exit(1);
        }
    }
}

__attribute__((destructor)) static void check_last(void) { on_exit(check, NULL); }

int main(int argc, char **argv) {
    FILE *mine = fopen("mine.txt", "w");
    if (argc != 3 || !mine || fwrite(content, sizeof content, 1, mine) != 1 || fclose(mine) != 0)
        return 2;
    long steps = strtol(argv[2], NULL, 10);
    run_steps("before", steps);

    bool closes = strcmp(argv[1], "close") == 0;
    for (int number = 3; closes && number < NUMBERS; number++)
        close(number);
    for (int number = 3; number < NUMBERS; number++) {
        if (closes ? number < NUMBERS - 50 : fcntl(number, F_GETFD) >= 0)
            take(number);
    }
    if (chdir("/") != 0)
        return 2;

    run_steps("after", steps);
    touch_and_write("work");
    return 0;
}
