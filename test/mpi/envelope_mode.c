/* A plug-in that writes the kind, size, communicator and tag of each message to a file. */
#include <ranktap/mode.h>

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const struct ranktap_option options[] = {{"envelopes", RANKTAP_BOOL, NULL, "List messages"},
                                                {0}};

static bool envelopes_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                           void **state) {
    char name[32];
    if (!host->enabled(channel, "envelopes"))
        return false;

    host->profile_mpi(channel, true);
    snprintf(name, sizeof name, "envelopes.%d", (int)getpid());
    *state = fopen(name, "w");
    return *state != NULL;
}

static void envelopes_message(struct ranktap_scope *scope, const struct ranktap_message *message) {
    uint64_t bytes = message->kind == RANKTAP_RECEIVED ? message->bytes_in : message->bytes_out;
    fprintf(scope->state, "%d %" PRIu64 " %" PRIu64 " %d\n", (int)message->kind, bytes,
            message->communicator, message->tag);
}

const struct ranktap_mode ranktap_mode = {.abi = RANKTAP_MODE_ABI,
                                          .name = "envelopes",
                                          .help = "A test",
                                          .options = options,
                                          .open = envelopes_open,
                                          .message = envelopes_message};
