/* What the exports share: the selected threads' events, merged by time and cut to the window,
 * and a buffered file to write them to. */
#pragma once

#include "tools/analyze/export.h"

struct moment {
    enum { MOMENT_ENTER, MOMENT_LEAVE, MOMENT_POST, MOMENT_COMPLETE, MOMENT_MARK } kind;
    uint32_t thread;
    uint64_t ns, end_ns; /* The end is that of a region entered, or of a mark that lasts. */
    uint32_t path;       /* Entered or left. */
    uint32_t call;       /* That is entered, posts or completes; else TRACE_NONE. */
    const struct trace_operation *operation;
    const struct trace_mark *mark;
};

struct merged {
    const struct trace *trace;
    const struct selection *selection;
    void *format;    /* The format's own state. */
    struct text out; /* Written to the file from time to time. */
};

/* A format's main file. Each adds to `out`; the last two may be NULL. */
struct merged_format {
    void (*begin)(struct merged *merged);
    void (*moment)(struct merged *merged, const struct moment *moment);
    void (*end)(struct merged *merged);
    /* Called before `out` is written and emptied. */
    void (*before_write)(struct merged *merged);
};

bool merged_write(struct merged *merged, const struct merged_format *format, const char *path,
                  struct error *error) MUST_CHECK;
/* Writes a small file, and frees the text. */
bool merged_write_text(const char *path, struct text *text, struct error *error) MUST_CHECK;

static inline bool merged_has_thread(const struct merged *merged, uint32_t thread) {
    return merged->selection->ranks[merged->trace->threads.items[thread].rank];
}

/* The thread's number within its rank, from 0. */
static inline uint32_t merged_thread_number(const struct trace *trace, uint32_t thread) {
    return thread - trace->ranks.items[trace->threads.items[thread].rank].threads.first;
}

/* The nearest time in the window. */
uint64_t merged_clamp(const struct merged *merged, uint64_t ns);
/* Whether a send is matched, and the selection holds both its post and its receive's completion. */
bool merged_has_message(const struct merged *merged, const struct trace_operation *send);
