/* Preloaded: a file system that promises room and does not keep it, as compressing ones may. */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

int fallocate(int file, int mode, off_t offset, off_t length) {
    return mode & FALLOC_FL_KEEP_SIZE ? 0 : (int)syscall(SYS_fallocate, file, mode, offset, length);
}

int fstatvfs(int file, struct statvfs *disk) {
    (void)file;
    *disk = (struct statvfs){.f_frsize = 4096, .f_blocks = 1 << 20, .f_bavail = 1 << 20};
    return 0;
}
