#include "base/kept_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not higher: every fork copies the table of descriptors, up to the highest one in use. */
enum { HIGHEST_NUMBER = 1024 };

int descriptor_move_high(int descriptor) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return descriptor;

    int highest = limit.rlim_cur < HIGHEST_NUMBER ? (int)limit.rlim_cur : HIGHEST_NUMBER;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, highest / 4 * 3);
    if (moved < 0)
        return descriptor;
    close(descriptor);
    return moved;
}

static bool open_path(struct kept_file *file, int flags) {
    struct stat status;
    file->descriptor = -1;
    int descriptor = open(file->path, flags | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    if (fstat(descriptor, &status) != 0) {
        close(descriptor);
        return false;
    }

    file->descriptor = descriptor_move_high(descriptor);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return true;
}

bool kept_file_is_open(const struct kept_file *file) {
    struct stat status;
    return fstat(file->descriptor, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

bool kept_file_open(struct kept_file *file, const char *path, int flags) {
    *file = (struct kept_file){.path = strdup(path), .flags = flags};
    if (file->path && open_path(file, flags))
        return true;
    free(file->path);
    return false;
}

int kept_file_descriptor(struct kept_file *file) {
    if (!kept_file_is_open(file))
        open_path(file, file->flags & ~(O_CREAT | O_EXCL | O_TRUNC));
    return file->descriptor;
}

void kept_file_close(struct kept_file *file) {
    if (kept_file_is_open(file))
        close(file->descriptor);
    free(file->path);
}
