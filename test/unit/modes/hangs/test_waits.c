/* Verdicts on random programs, whose ranks are seen at any moments. */
#include "modes/hangs/simulated.h"

#include "journal/examiner.h"
#include "journal/view.h"
#include "modes/hangs/verdict.h"
#include "unit.h"

enum { MOST_RANKS = 5, STEP_COUNT = 60, ROUNDS = 150 };

/* A message, or with no receiver a broadcast. Ranks that take their steps in this order cannot
 * deadlock, even if every call waits for its partners. */
struct step {
    int sender, receiver, tag;
    bool any_source, any_tag;
};

struct program {
    uint32_t size;
    struct step steps[STEP_COUNT];
};

static uint64_t seed = 20;

static int below(int limit) { return (int)random_below(&seed, (size_t)limit); }

static struct program random_program(void) {
    static const int tags[] = {0, 1, 16, 17, 32, 1000000};
    struct program program = {.size = 2 + (uint32_t)below(MOST_RANKS - 1)};
    int size = (int)program.size;

    for (struct step *step = program.steps; step < program.steps + STEP_COUNT; step++) {
        int sender = below(size), receiver = (sender + 1 + below(size - 1)) % size;
        *step = (struct step){sender, below(3) ? receiver : -1, tags[below(COUNT_OF(tags))],
                              !below(4), !below(4)};
    }
    return program;
}

/* Returns false if the rank has no part in it. */
static bool begin(struct simulated *rank, const struct step *step) {
    int own = rank->world->rank;
    if (step->receiver < 0)
        simulated_broadcast(rank, step->sender);
    else if (step->sender == own)
        simulated_send(rank, step->receiver, step->tag);
    else if (step->receiver == own)
        simulated_receive(rank, step->any_source ? SIMULATED_ANY_SOURCE : step->sender,
                          step->any_tag ? SIMULATED_ANY_TAG : step->tag);
    else
        return false;
    return true;
}

/* Leaves the rank inside its first call from step `stop` on, or in MPI_Finalize. */
static void run_to(struct simulated *rank, const struct program *program, int stop) {
    for (int i = 0; i < STEP_COUNT; i++) {
        const struct step *step = &program->steps[i];
        if (!begin(rank, step))
            continue;
        if (i >= stop)
            return;

        simulated_leave(rank);
        if (step->receiver == rank->world->rank)
            simulated_count(rank, step->sender, step->tag, WATCH_FLOW_RECEIVED)->position =
                rank->thread->position;
    }

    simulated_finalize(rank);
}

struct trial {
    struct examination examination;
    struct profile *profile;
};

/* Also closes the rank. With `damage`, so many of its journal's bytes are changed first. */
static void show(struct trial *trial, struct simulated *rank, int damage) {
    struct text bytes;
    struct journal_contents contents;
    struct error error;
    journal_snapshot(&rank->journal, &bytes);

    char *records[] = {(char *)rank->process, (char *)rank->world, (char *)rank->thread};
    for (int i = 0; i < damage; i++)
        bytes.bytes[journal_offset(&rank->journal, records[below(3)]) + (uint32_t)below(56)] =
            (char)below(256);

    assert_true(journal_list(&contents, bytes.bytes, bytes.length, false, &error));
    struct profile *own = journal_view(&contents, rank->channel, "killed");
    examination_take(&trial->examination,
                     &(struct examined_journal){&contents, rank->channel, false, own});

    if (trial->profile) {
        profile_merge(trial->profile, own);
        profile_free(own);
    } else {
        trial->profile = own;
    }

    journal_contents_free(&contents);
    text_free(&bytes);
    simulated_close(rank);
}

/* The first that is a finding; its kind is VERDICT_KINDS if there is none. */
static struct verdict conclude(struct trial *trial) {
    struct verdict found = {.kind = VERDICT_KINDS};
    profile_finish(trial->profile);
    examination_end(&trial->examination, trial->profile);
    assert_false(trial->profile->failed);

    struct verdicts verdicts = verdicts_read(trial->profile);
    if (verdicts.all.count && verdicts.all.items[0].kind != VERDICT_NOTE) {
        found = verdicts.all.items[0];
        verdicts.all.items[0] = (struct verdict){0};
    }

    verdicts_free(&verdicts);
    profile_free(trial->profile);
    return found;
}

TEST(a_correct_program_gets_no_verdict_wherever_each_rank_is_seen) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        struct program program = random_program();
        struct trial trial = {.examination = examination_begin()};
        int middle = below(STEP_COUNT), spread = round % 2 ? 3 : STEP_COUNT;

        for (uint32_t number = 0; number < program.size; number++) {
            struct simulated rank;
            if (number && !below(10))
                continue;

            simulated_open(&rank, number, program.size, "/run.cali");
            run_to(&rank, &program, middle + below(2 * spread) - spread);
            show(&trial, &rank, 0);
        }

        assert_int_equal(conclude(&trial).kind, VERDICT_KINDS);
    }
}

TEST(a_receive_with_another_tag_is_a_deadlock_that_shows_the_message) {
    for (int round = 0; round < ROUNDS; round++) {
        struct program program = random_program();
        struct trial trial = {.examination = examination_begin()};
        struct step *last = &program.steps[STEP_COUNT - 1];
        *last = (struct step){.sender = 1, .receiver = 0, .tag = 16 * below(100)};

        for (uint32_t number = 0; number < program.size; number++) {
            struct simulated rank;
            simulated_open(&rank, number, program.size, "/run.cali");
            run_to(&rank, &program, number ? STEP_COUNT : STEP_COUNT - 1);
            if (!number)
                rank.thread->own[0].tag += 16;
            show(&trial, &rank, 0);
        }

        char missed[128];
        struct verdict verdict = conclude(&trial);
        snprintf(missed, sizeof missed, "but rank 1 has sent it a message with tag %d on",
                 last->tag);
        assert_int_equal(verdict.kind, VERDICT_DEADLOCK);
        assert_holds(text_string(&verdict.details), missed);
        assert_string_equal(text_string(&verdict.location), "solver.py:11");
        verdict_free(&verdict);
    }
}

TEST(the_rank_with_another_root_is_named) {
    for (int round = 0; round < ROUNDS; round++) {
        struct trial trial = {.examination = examination_begin()};
        uint32_t odd = (uint32_t)below(MOST_RANKS);
        int wrong = below(100), count = wrong + 1 + below(WATCH_RING - 1);

        for (uint32_t number = 0; number < MOST_RANKS; number++) {
            struct simulated rank;
            simulated_open(&rank, number, MOST_RANKS, "/run.cali");
            for (int i = 0; i < count; i++) {
                simulated_broadcast(&rank, number == odd && i == wrong);
                simulated_leave(&rank);
            }
            show(&trial, &rank, 0);
        }

        char where[64];
        struct verdict verdict = conclude(&trial);
        snprintf(where, sizeof where, "at collective call %d on", wrong + 1);
        assert_int_equal(verdict.kind, VERDICT_MISMATCH);
        assert_holds(text_string(&verdict.evidence), where);
        assert_true(verdict.ranks.count == 1 && rank_set_has(&verdict.ranks, odd));
        verdict_free(&verdict);
    }
}

TEST(a_cycle_is_found_though_other_ranks_are_missing_and_fits_a_screen) {
    enum { SIZE = 1000, CYCLE = 900 };
    struct trial trial = {.examination = examination_begin()};

    for (uint32_t number = 0; number < CYCLE; number++) {
        struct simulated rank;
        simulated_open(&rank, number, SIZE, "/run.cali");
        if (number == 500)
            simulated_send(&rank, 501, 9);
        else
            simulated_receive(&rank, (int)(number + 1) % CYCLE, 7);
        show(&trial, &rank, 0);
    }

    struct verdict verdict = conclude(&trial);
    assert_int_equal(verdict.kind, VERDICT_DEADLOCK);
    assert_holds(text_string(&verdict.evidence), "a cycle of 900 ranks");
    assert_holds(text_string(&verdict.evidence), "the ranks that left no record");
    assert_true(has_prefix(text_string(&verdict.details), "Rank 500: MPI_Send in step"));
    assert_in_range(verdict.details.length, 100, 600);
    verdict_free(&verdict);
}

TEST(the_shortest_wait_that_could_be_a_deadlock_gets_a_note_when_its_peer_is_missing) {
    struct trial trial = {.examination = examination_begin()};
    struct simulated rank;
    simulated_open(&rank, 0, 2, "/run.cali");
    simulated_receive(&rank, 1, 7);
    rank.thread->stall.ns = rank.thread->stall.cpu_ns = 500000000;
    show(&trial, &rank, 0);

    profile_finish(trial.profile);
    examination_end(&trial.examination, trial.profile);
    struct verdicts verdicts = verdicts_read(trial.profile);

    assert_int_equal(verdicts.all.count, 1);
    assert_int_equal(verdicts.all.items[0].kind, VERDICT_NOTE);
    assert_holds(text_string(&verdicts.all.items[0].evidence), "of which there is no record");
    verdicts_free(&verdicts);
    profile_free(trial.profile);
}

TEST(damaged_records_still_give_a_profile) {
    for (int round = 0; round < ROUNDS; round++) {
        struct program program = random_program();
        struct trial trial = {.examination = examination_begin()};

        for (uint32_t number = 0; number < program.size; number++) {
            struct simulated rank;
            simulated_open(&rank, number, program.size, "/run.cali");
            run_to(&rank, &program, below(STEP_COUNT));
            show(&trial, &rank, below(6));
        }

        struct verdict verdict = conclude(&trial);
        verdict_free(&verdict);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_correct_program_gets_no_verdict_wherever_each_rank_is_seen),
        cmocka_unit_test(a_receive_with_another_tag_is_a_deadlock_that_shows_the_message),
        cmocka_unit_test(the_rank_with_another_root_is_named),
        cmocka_unit_test(a_cycle_is_found_though_other_ranks_are_missing_and_fits_a_screen),
        cmocka_unit_test(
            the_shortest_wait_that_could_be_a_deadlock_gets_a_note_when_its_peer_is_missing),
        cmocka_unit_test(damaged_records_still_give_a_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
