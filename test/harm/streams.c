/* streams HOW: puts the file "taken" in the place of stderr, and leaves a region open, of which
 * ranktap warns at exit. */
#include <caliper/cali.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    const char *how = argv[argc - 1];
    CALI_MARK_BEGIN("open");

    if (strcmp(how, "freopen") == 0)
        return !freopen("taken", "w", stderr);
    if (strcmp(how, "dup2") == 0)
        return dup2(creat("taken", 0666), STDERR_FILENO) < 0;

    close(STDERR_FILENO);
    return creat("taken", 0666) != STDERR_FILENO || write(STDERR_FILENO, "results\n", 8) != 8;
}
