/* Preloaded. Counts the copies of the process's own memory that are asked of the kernel. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

long copies;

long syscall(long number, ...) {
    static long (*next)(long, ...);
    if (!next)
        next = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");

    long words[6];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);

    if (number == SYS_process_vm_readv)
        __atomic_add_fetch(&copies, 1, __ATOMIC_RELAXED);
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
