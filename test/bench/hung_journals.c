/* Writes the journals of a job whose ranks deadlock in a ring, after some steps of messages and
 * collectives: hung_journals RANKS OUTPUT [JOURNAL]. The folder OUTPUT.journals must exist.
 *
 * JOURNAL is one that a real run of hung_ring has left, and each rank gets a renumbered copy.
 * Without it, the journals are simulated, and hold little but what the diagnosis needs. */
#include "../unit/modes/hangs/simulated.h"

#include "base/file.h"
#include "journal/contents.h"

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

static void simulate(struct text *bytes, int number, int size, const char *output) {
    struct simulated rank;
    simulated_open(&rank, (uint32_t)number, (uint32_t)size, output);
    run(&rank, (number + 1) % size, (number + size - 1) % size);

    text_free(bytes);
    journal_snapshot(&rank.journal, bytes);
    simulated_close(&rank);
}

static void *next_data(const struct journal_contents *contents, uint64_t key, uint32_t *cursor) {
    return (void *)journal_next_data(contents, key, 0, cursor);
}

static void renumber_flows(const struct journal_contents *contents, int next, int previous) {
    struct watch_flow *flows;
    for (uint32_t cursor = 0; (flows = next_data(contents, WATCH_FLOWS, &cursor));) {
        for (int i = 0; i < WATCH_BATCH && flows[i].key; i++) {
            uint32_t direction = flows[i].key & WATCH_FLOW_RECEIVED;
            flows[i].key = WATCH_FLOW_KEY(WATCH_KEY_COMMUNICATOR(flows[i].key),
                                          direction ? previous : next, TAG, direction);
        }
    }
}

static void renumber(struct text *bytes, int number, int size) {
    int next = (number + 1) % size, previous = (number + size - 1) % size;
    struct journal_contents contents;
    struct error error;
    simulated_check(journal_list(&contents, bytes->bytes, bytes->length, false, &error));

    struct journal_header *header = (void *)bytes->bytes;
    header->rank = (uint32_t)number;
    header->size = (uint32_t)size;
    snprintf(header->host, sizeof header->host, "nid%06d", number / 64);

    struct watch_communicator *record;
    for (uint32_t cursor = 0; (record = next_data(&contents, WATCH_COMMUNICATOR, &cursor));) {
        if (record->id == WATCH_WORLD_ID) {
            record->rank = number;
            record->size = size;
        }
    }

    for (uint32_t i = 0; i < contents.values.count; i++) {
        uint64_t *key = (uint64_t *)&contents.values.items[i].value->record.key;
        if (JOURNAL_KEY_PEER_PLUS_ONE(*key))
            *key = JOURNAL_VALUE_KEY(JOURNAL_KEY_METRIC(*key), JOURNAL_KEY_SIZE_CLASS(*key), next);
    }

    struct watch_thread *thread = next_data(&contents, WATCH_THREAD, &(uint32_t){0});
    simulated_check(thread);
    thread->own[0].peer = previous;
    renumber_flows(&contents, next, previous);
    journal_contents_free(&contents);
}

int main(int count, char **words) {
    int size = count >= 3 ? (int)strtol(words[1], NULL, 10) : 0;
    struct text bytes = {0};
    struct error error;
    simulated_check(count < 4 || file_read(words[3], JOURNAL_LIMIT_BYTES, &bytes, &error));

    for (int number = 0; number < size; number++) {
        if (count < 4)
            simulate(&bytes, number, size, words[2]);
        else
            renumber(&bytes, number, size);

        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s.journals/rank-%d" JOURNAL_SUFFIX, words[2], number);
        FILE *file = fopen(path, "w");
        simulated_check(file && fwrite(bytes.bytes, bytes.length, 1, file) && !fclose(file));
    }

    text_free(&bytes);
    return size ? EXIT_SUCCESS : EXIT_FAILURE;
}
