#include "base/streams.h"

#include "base/compiler.h"
#include "base/hash.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOT_NOTED, CLOSED };

static uint64_t identities[STDERR_FILENO + 1];

static uint64_t identity_of(int descriptor) {
    struct stat status;
    int saved_errno = errno;
    bool is_open = fstat(descriptor, &status) == 0;
    errno = saved_errno;

    /* Bit 1 is set, so that no file is taken for NOT_NOTED or CLOSED. */
    return is_open ? (status.st_dev * HASH_MULTIPLIER + status.st_ino) << 2 | 2 : CLOSED;
}

void streams_note(int descriptor) {
    if (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO)
        SHARED_STORE(identities[descriptor], identity_of(descriptor));
}

bool streams_is_intact(int descriptor) {
    uint64_t noted = SHARED_LOAD(identities[descriptor]);
    return noted == NOT_NOTED || (noted != CLOSED && noted == identity_of(descriptor));
}
