#include "job/core/early.h"

#include "job/core/frames.h"
#include "os/tasks.h"

#include <unistd.h>

enum { REMEMBERED_BEGINS = 10000, REMEMBERED_DEPTH = 16, NAME_BYTES = 256 };

THREAD_LOCAL struct ranktap_idle_regions ranktap_idle = {0, INT32_MAX};
const uint32_t *const ranktap_epoch = &runtime_epoch;
_Static_assert(EPOCH_IDLE == 0, "cali.h tests for 0");

static struct {
    struct tree_label label; /* Its attribute lives as long as the process. */
    char name[NAME_BYTES];
} frames[REMEMBERED_DEPTH];
static int32_t known; /* How many of the outermost frames are right, while they are open. */
static uint32_t begins;
static THREAD_LOCAL bool is_main;

void early_remember(const struct tree_label *label, int32_t depth) {
    is_main = is_main || thread_id() == getpid();
    if (!is_main) {
        ranktap_idle.watch = INT32_MIN;
        return;
    }

    if (depth < 0) /* Stray ends. */
        ranktap_idle.depth = (depth = 0) + 1;
    known = known < depth ? known : depth;

    if (++begins > REMEMBERED_BEGINS) {
        /* From now on, look only when a remembered frame's place is taken. */
        ranktap_idle.watch = known - 1;
    } else if (known == depth && depth < REMEMBERED_DEPTH &&
               memccpy(frames[depth].name, label->name, '\0', NAME_BYTES)) {
        frames[depth].label = *label;
        frames[depth].label.name = frames[depth].name;
        known++;
    }
}

void early_adopt(struct ranktap_thread *thread) {
    int32_t depth = 0;
    for (; is_main && depth < known && depth < ranktap_idle.depth; depth++)
        frames_begin(thread, &frames[depth].label, FRAMES_BY_NAME);
    if (depth < ranktap_idle.depth)
        thread->tree.current->skipped += (uint32_t)(ranktap_idle.depth - depth);
    ranktap_idle.depth = 0;
}
