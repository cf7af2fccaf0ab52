#include "os/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

void listing_visit(int folder, listing_visitor *visit, void *context) {
    alignas(struct dirent64) char entries[2048];
    lseek(folder, 0, SEEK_SET);

    for (long length; (length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < length; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            if (*name != '.')
                visit(folder, name, context);
        }
    }
}

bool listing_visit_at(int parent, const char *path, listing_visitor *visit, void *context) {
    int folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;

    listing_visit(folder, visit, context);
    close(folder);
    return true;
}
