#include "base/proc.h"

#include "base/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONTENT_BYTES = 16384 }; /* A status file lists the user's groups before its sizes. */

struct proc_file *proc_open(const char *path) {
    struct proc_file *file = malloc(sizeof *file + CONTENT_BYTES);
    struct stat status;
    int cancel_state;
    if (!file)
        return NULL;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
        *file = (struct proc_file){descriptor, status.st_dev, status.st_ino};
        file->content[0] = '\0';
    } else {
        if (descriptor >= 0)
            close(descriptor);
        free(file);
        file = NULL;
    }
    pthread_setcancelstate(cancel_state, NULL);
    return file;
}

bool proc_read(struct proc_file *file) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    ssize_t length = pread(file->descriptor, file->content, CONTENT_BYTES - 1, 0);
    pthread_setcancelstate(cancel_state, NULL);
    if (length <= 0)
        return false;
    file->content[length] = '\0';
    file_own_traffic.read_bytes += (uint64_t)length;
    return true;
}

bool proc_number(const struct proc_file *file, const char *label, uint64_t *number) {
    const char *found = strstr(file->content, label);
    if (found)
        *number = strtoull(found + strlen(label), NULL, 10);
    return found != NULL;
}

void proc_close(struct proc_file *file) {
    struct stat status;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* A program that closed all descriptors may have this number for a file of its own by now. */
    if (file && fstat(file->descriptor, &status) == 0 && status.st_dev == file->device &&
        status.st_ino == file->inode)
        close(file->descriptor);
    pthread_setcancelstate(cancel_state, NULL);
    free(file);
}
