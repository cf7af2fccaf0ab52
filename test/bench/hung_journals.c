/* Writes the journals of a job whose ranks deadlock in a ring, after some steps of messages and
 * broadcasts: hung_journals RANKS OUTPUT. The folder OUTPUT.journals must exist. */
#include "../unit/modes/hangs/simulated.h"

#include "base/file.h"

enum { STEPS = 40, TAG = 7 };

static void run(struct simulated *rank, int next, int previous) {
    for (int step = 0; step < STEPS; step++) {
        simulated_send(rank, next, TAG);
        simulated_leave(rank);
        simulated_count(rank, previous, TAG, WATCH_FLOW_RECEIVED);
        simulated_broadcast(rank, 0);
        simulated_leave(rank);
    }

    simulated_receive(rank, previous, TAG);
    tree_node(&rank->tree, rank->thread->site)->entered_ticks = rank->journal.header->seen_ticks;
}

int main(int count, char **words) {
    int size = count == 3 ? (int)strtol(words[1], NULL, 10) : 0;

    for (int number = 0; number < size; number++) {
        struct simulated rank;
        struct text bytes;
        char path[PATH_MAX];
        simulated_open(&rank, (uint32_t)number, (uint32_t)size, words[2]);
        run(&rank, (number + 1) % size, (number + size - 1) % size);
        journal_snapshot(&rank.journal, &bytes);

        snprintf(path, sizeof path, "%s.journals/" JOURNAL_PREFIX "%d" JOURNAL_SUFFIX, words[2],
                 number);
        FILE *file = fopen(path, "w");
        simulated_check(file && fwrite(bytes.bytes, bytes.length, 1, file) && !fclose(file));

        text_free(&bytes);
        simulated_close(&rank);
    }

    return size ? EXIT_SUCCESS : EXIT_FAILURE;
}
