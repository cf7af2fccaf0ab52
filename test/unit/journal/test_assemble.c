/* A large run's journals, read by several lanes at once. */
#include "../modes/hangs/simulated.h"
#include "unit.h"

#include "base/file.h"
#include "cali/cali.h"
#include "journal/runs.h"

#include <sys/stat.h>
#include <unistd.h>

/* Enough for four lanes. Each of them gets one of the damaged journals. */
enum { RANKS = 1100, LANES = 4, DAMAGED_EVERY = 275, RANK_WITH_OWN_GLOBAL = 601 };

struct reading {
    struct text profile, errors;
    uint32_t ranks;
};

static void name_journal(char *path, const char *output, uint32_t rank) {
    assert_true(snprintf(path, PATH_MAX, "%s.journals/rank-%u.journal", output, rank) < PATH_MAX);
}

/* Ranks 0 and 1 wait for each other, and the rest for the rank before. */
static void write_journal(const char *output, uint32_t number) {
    struct simulated rank;
    simulated_open(&rank, number, RANKS, output);
    simulated_broadcast(&rank, 0);
    simulated_leave(&rank);
    simulated_receive(&rank, number ? (int)number - 1 : 1, 0);

    char note[64];
    snprintf(note, sizeof note, "global owner rank-%u 0", number);
    assert_true(journal_add_note(&rank.journal, NULL, note));
    assert_true(journal_add_note(&rank.journal, NULL, "global phase early 0"));
    assert_true(journal_add_note(&rank.journal, NULL, "global phase late 0"));
    assert_true(journal_add_note(&rank.journal, NULL, "global phase early 0"));
    assert_true(journal_add_note(&rank.journal, NULL, "column sum#calls % % calls 3 2 0"));
    if (number == RANK_WITH_OWN_GLOBAL)
        assert_true(journal_add_note(&rank.journal, NULL, "global rare yes 0"));

    struct text bytes;
    journal_snapshot(&rank.journal, &bytes);
    if (number % DAMAGED_EVERY == DAMAGED_EVERY - 1)
        text_truncate(&bytes, JOURNAL_HEADER_BYTES);

    char path[PATH_MAX];
    struct error error;
    name_journal(path, output, number);
    assert_true(file_replace(path, &bytes, &error));
    text_free(&bytes);
    simulated_close(&rank);
}

static void take_run(void *context, struct run *run) {
    struct reading *reading = context;
    const struct profile *profile = run->profile;
    assert_string_equal(profile_find_global(profile, "owner")->value, "rank-0");
    assert_string_equal(profile_find_global(profile, "phase")->value, "early");
    assert_string_equal(profile_find_global(profile, "rare")->value, "yes");
    assert_int_equal(profile->columns.count, 1);

    reading->ranks = profile->ranks.count;
    cali_write_bare(profile, &reading->profile);
}

static void take_error(void *context, const char *message) {
    text_printf(&((struct reading *)context)->errors, "%s\n", message);
}

static struct reading read_run(char *folder, char *output, uint32_t lanes) {
    struct reading reading = {0};
    runs_visit(&output, 1,
               &(struct run_visitor){.run = take_run,
                                     .error = take_error,
                                     .context = &reading,
                                     .journal_folder = folder,
                                     .lanes = lanes});
    return reading;
}

static void remove_run(const char *folder, const char *output) {
    char path[PATH_MAX];
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        name_journal(path, output, rank);
        unlink(path);
    }

    *strrchr(path, '/') = '\0';
    assert_int_equal(rmdir(path), 0);
    assert_int_equal(rmdir(folder), 0);
}

TEST(lanes_give_the_profile_and_the_messages_that_one_thread_gives) {
    char folder[] = "/tmp/ranktap-assemble-XXXXXX", output[64];
    assert_non_null(mkdtemp(folder));
    snprintf(output, sizeof output, "%s/run.cali", folder);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        write_journal(output, rank);

    struct reading alone = read_run(folder, output, 1), shared = read_run(folder, output, LANES);
    remove_run(folder, output);

    assert_int_equal(alone.ranks, RANKS - RANKS / DAMAGED_EVERY);
    assert_holds(text_string(&alone.errors), "rank-274.journal: the journal is cut short");
    assert_holds(text_string(&alone.profile), "Rank%25200%2520waits%2520for%2520rank%25201");
    assert_string_equal(text_string(&shared.errors), text_string(&alone.errors));
    assert_string_equal(text_string(&shared.profile), text_string(&alone.profile));

    text_free(&alone.profile);
    text_free(&alone.errors);
    text_free(&shared.profile);
    text_free(&shared.errors);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_give_the_profile_and_the_messages_that_one_thread_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
