/* Preloaded: a file system that promises room and does not keep it, as compressing ones may. */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int fallocate(int file, int mode, off_t offset, off_t length) {
    return mode & FALLOC_FL_KEEP_SIZE ? 0 : (int)syscall(SYS_fallocate, file, mode, offset, length);
}
