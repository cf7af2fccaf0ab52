#include "journal/examiner.h"

#include "spec/catalogue.h"

#include <stdlib.h>

static void start(struct examination *examination, const struct examiner *examiner) {
    void *state = calloc(1, examiner->state_bytes);
    struct running_examiner *running = state ? ARRAY_ADD(examination->all) : NULL;
    if (running) {
        *running = (struct running_examiner){examiner, state};
        return;
    }

    free(state);
    examination->failed = true;
}

struct examination examination_begin(void) {
    struct examination examination = {0};
    for (const struct mode_options *const *mode = catalogue_modes; *mode; mode++) {
        for (const struct examiner *const *each = (*mode)->examiners; each && *each; each++)
            start(&examination, *each);
    }

    return examination;
}

void examination_take(struct examination *examination, const struct examined_journal *journal) {
    for (uint32_t i = 0; i < examination->all.count; i++)
        examination->all.items[i].examiner->take(examination->all.items[i].state, journal);
}

void examination_end(struct examination *examination, struct profile *profile) {
    for (uint32_t i = 0; i < examination->all.count; i++) {
        const struct running_examiner *running = &examination->all.items[i];
        if (profile)
            running->examiner->conclude(running->state, profile);

        running->examiner->clear(running->state);
        free(running->state);
    }

    if (profile)
        profile->failed |= examination->failed;
    free(examination->all.items);
}
