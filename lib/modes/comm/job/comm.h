/* The comm mode. The host counts traffic inline; this adds Caliper's columns, and what each visit
 * to a comm region moved. */
#pragma once

#include "spec/mode_columns.h"

enum visit_total {
    SENDS,
    RECVS,
    BYTES_SENT,
    BYTES_RECEIVED,
    DESTINATIONS,
    SOURCES,
    COLLECTIVES,
    VISIT_TOTALS
};

struct comm {
    const struct ranktap_host *host;
    uint32_t size, gap, per_visit[VISIT_TOTALS]; /* Metrics. */
    bool wants_size, wants_visits;
};

/* Leaves the metric out of that node, which may be another thread's. */
void comm_mark_unknown(const struct comm *comm, uint32_t place, uint32_t metric);

void comm_columns(const struct ranktap_host *host, struct ranktap_channel *channel);

void comm_visits_open(struct comm *comm, struct ranktap_channel *channel);
void comm_visits_enter(struct ranktap_scope *scope, const struct ranktap_frame *frame);
void comm_visits_leave(struct ranktap_scope *scope, const struct ranktap_frame *frame);
/* Only once the thread has entered a comm region: scope->local is then set. */
void comm_visits_count(struct ranktap_scope *scope, const struct ranktap_message *message);
void comm_visits_take_back(struct ranktap_scope *scope, const struct ranktap_failure *failure);
void comm_visits_mark_unknown(struct ranktap_scope *scope, const struct ranktap_failure *failure);
void comm_visits_stop(struct ranktap_scope *scope);
