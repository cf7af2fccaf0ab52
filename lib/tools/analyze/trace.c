#include "tools/analyze/trace.h"

#include <stdlib.h>

void trace_free(struct trace *trace) {
    void *arrays[] = {trace->nodes.items,         trace->ranks.items,   trace->threads.items,
                      trace->communicators.items, trace->members.items, trace->counters.items,
                      trace->steps.items,         trace->calls.items,   trace->actions.items,
                      trace->operations.items,    trace->marks.items,   trace->collectives.items,
                      trace->parts.items,         trace->roles};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);

    profile_free(trace->paths);
    profile_free(trace->stacks);
    *trace = (struct trace){0};
}
