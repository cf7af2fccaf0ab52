#include "os/proc.h"

#include "base/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONTENT_BYTES = 16384 }; /* A status file lists the user's groups before its sizes. */

struct proc_file *proc_open(const char *path) {
    struct proc_file *file = malloc(sizeof *file + CONTENT_BYTES);
    int cancel_state;
    if (!file)
        return NULL;

    file->content[0] = '\0';
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (!kept_file_open(&file->kept, path, O_RDONLY)) {
        free(file);
        file = NULL;
    }
    pthread_setcancelstate(cancel_state, NULL);
    return file;
}

bool proc_read(struct proc_file *file) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    ssize_t length = pread(kept_file_descriptor(&file->kept), file->content, CONTENT_BYTES - 1, 0);
    pthread_setcancelstate(cancel_state, NULL);
    if (length <= 0)
        return false;

    file->content[length] = '\0';
    file_count_own((uint64_t)length, 0);
    return true;
}

bool proc_number(const struct proc_file *file, const char *label, uint64_t *number) {
    const char *found = strstr(file->content, label);
    if (found)
        *number = strtoull(found + strlen(label), NULL, 10);
    return found != NULL;
}

bool proc_schedule(const struct proc_file *file, uint64_t *ran_ns, uint64_t *queued_ns) {
    char *rest;
    *ran_ns = strtoull(file->content, &rest, 10);
    if (!*ran_ns)
        return false;

    *queued_ns = strtoull(rest, NULL, 10);
    return true;
}

bool proc_main_schedule(uint64_t *ran_ns, uint64_t *queued_ns) {
    struct proc_file *file = proc_open("/proc/self/schedstat");
    bool is_known = file && proc_read(file) && proc_schedule(file, ran_ns, queued_ns);
    proc_close(file);
    return is_known;
}

void proc_close(struct proc_file *file) {
    int cancel_state;
    if (!file)
        return;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    kept_file_close(&file->kept);
    pthread_setcancelstate(cancel_state, NULL);
    free(file);
}
