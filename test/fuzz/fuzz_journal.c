#include "exercise.h"
#include "journal/view.h"

enum { CHANNELS_VIEWED = 2 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct journal_contents contents;
    struct error ignored;
    /* libFuzzer's copy of the input comes from malloc, so it is aligned. */
    bool listed = journal_list(&contents, (const char *)data, size, false, &ignored);
    for (uint32_t i = 0; listed && i < contents.channels.count && i < CHANNELS_VIEWED; i++) {
        size_t variety = contents.header.start_ns ^ contents.nodes.count;
        struct profile *profile =
            journal_view(&contents, contents.channels.items[i], variety % 13 ? "killed" : NULL);
        require(profile, "a journal that was listed has no view");
        exercise_profile(profile, variety);
        profile_free(profile);
    }
    journal_contents_free(&contents);
    return 0;
}
