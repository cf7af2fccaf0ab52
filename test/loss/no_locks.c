/* Preloaded: a file system that has no flock, as Lustre when mounted with noflock. */
#include <errno.h>
#include <sys/file.h>

int flock(int descriptor, int operation) {
    (void)descriptor, (void)operation;
    errno = ENOSYS;
    return -1;
}
