/* Gives up file calls again and again, as a program with a time-out does. */
#include <mpi.h>

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum { ALARMS = 2000 };

static sigjmp_buf start;

static void give_up(int number) { siglongjmp(start, number); }

int main(int argc, char **argv) {
    static volatile int alarms;
    struct stat status;
    MPI_Init(&argc, &argv);

    int file = open("slow", O_WRONLY | O_CREAT, 0644);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
    if (sigsetjmp(start, 1))
        alarms++;

    if (alarms < ALARMS) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 30 + alarms % 100}, NULL);
        while (write(file, "x", 1) == 1 && stat("slow", &status) == 0) {
        }
    }

    printf("%d\n", alarms);
    return MPI_Finalize();
}
