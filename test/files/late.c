/* A library that is loaded after the wrappers are in place. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void late_write(const char *name);

void late_write(const char *name) {
    int file = open(name, O_WRONLY | O_CREAT, 0644);
    if (write(file, "later", 5) != 5 || close(file) != 0)
        abort();
}
