#include "journal/run.h"

#include "journal/journal_copies.h"
#include "profile/names.h"

bool runs_are_the_same(const struct profile *one, const struct profile *other) {
    if (name_turn(one) != name_turn(other))
        return false;
    if (one->run_id && other->run_id)
        return one->run_id == other->run_id;
    return one->native && other->native && one->size == other->size &&
           one->started_ns == other->started_ns;
}

void runs_remove_pieces(const struct run *run) {
    struct text folder = {0};
    for (uint32_t i = 0; i < run->pieces->sources.all.count; i++)
        source_remove(&run->pieces->sources.all.items[i]);

    text_printf(&folder, "%s" NAME_JOURNALS, run->name);
    journal_tidy_copies(text_string(&folder));
    text_free(&folder);
}
