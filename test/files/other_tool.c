/* Stands in front of libc as another I/O profiler would, and serves pwrite through pwritev. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

static int single_bytes;

ssize_t read(int file, void *data, size_t size) {
    return ((__typeof__(&read))dlsym(RTLD_NEXT, "read"))(file, data, size);
}

ssize_t write(int file, const void *data, size_t size) {
    if (size == 1 && lseek(file, 0, SEEK_CUR) == 0)
        single_bytes++;
    return ((__typeof__(&write))dlsym(RTLD_NEXT, "write"))(file, data, size);
}

ssize_t pwrite(int file, const void *data, size_t size, off_t at) {
    return pwritev(file, &(struct iovec){(void *)data, size}, 1, at);
}

__attribute__((destructor)) static void tell(void) {
    if (single_bytes)
        printf("the tool saw it\n");
}
