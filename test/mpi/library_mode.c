#include "library_mode.h"

#include <ranktap/mode.h>

static const struct ranktap_host *host;
static uint32_t written;

bool library_call(enum library_frame kind, const char *name, void (*work)(void)) {
    uint32_t type = 0;
    if (kind == LIBRARY_TYPED)
        type = host->frame_type("library.call", name, RANKTAP_LIBRARY_CALL);
    if (kind == LIBRARY_PHASE)
        type = host->frame_type("library.phase", name, RANKTAP_PHASE);

    bool entered = type ? host->enter(type) : host->begin_frame("library.named", name);
    if (work)
        work();

    if (entered && type)
        host->leave(type);
    else if (entered)
        host->end_frame("library.named");
    return entered;
}

void library_wrote(unsigned file, const char *name, unsigned bytes) {
    host->add_to_row("library.files", file, name, written, bytes);
}

static bool library_open(const struct ranktap_host *given, struct ranktap_channel *channel,
                         void **state) {
    static const struct ranktap_column column = {"sum#written", "Written",    "", "library.written",
                                                 RANKTAP_SUM,   RANKTAP_UINT, 0};
    (void)state;
    host = given;
    if (!host->enabled(channel, "library"))
        return false;

    written = host->shared_metric(channel, "library.written", "bytes", RANKTAP_KEEP_SUM);
    host->column(channel, &column);
    host->show(channel, "library.call", RANKTAP_IN_TREE);
    host->show(channel, "library.named", RANKTAP_IN_TREE);
    host->show(channel, "library.files", RANKTAP_IN_TABLE);
    return true;
}

static const struct ranktap_option options[] = {{"library", RANKTAP_BOOL, NULL, "Record it"}, {0}};

const struct ranktap_mode ranktap_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "library", .options = options, .open = library_open};
