/* The use of files, read from a profile. Times are ns, and all is summed over the ranks in view. */
#pragma once

#include "modes/files/names.h"
#include "summary/summary.h"

struct file_totals {
    profile_number ns; /* Measured, in all operations. */
    /* Spent turning numbers into text or back, beside that. It is estimated from samples. */
    profile_number text_ns;
    profile_number bytes[2], lines; /* The bytes are by OPERATION_READ and OPERATION_WRITE. */
    profile_number counts[OPERATIONS], times_ns[OPERATIONS];
};

struct used_file {
    uint32_t row;
    const char *name; /* From the run's folder if it lies there. An asterisk is a varying number. */
    const char *path;
    struct file_totals totals;
};

struct used_site {
    uint32_t row;
    const char *name, *path;                               /* Its file's. */
    const char *function, *location, *interface, *library; /* Any may be empty. */
    struct file_totals totals;
};

/* Both lists have the costliest first. */
struct file_usage {
    ARRAY(struct used_file) files;
    ARRAY(struct used_site) sites;
    struct arena strings;
    bool failed; /* Memory ran out. */
};

/* Whether the run had profile.io. */
bool file_usage_was_measured(const struct summary *summary);
struct file_usage file_usage_read(const struct summary *summary);
void file_usage_free(struct file_usage *usage);

void file_totals_add(struct file_totals *sum, const struct file_totals *more);

static inline profile_number file_totals_bytes(const struct file_totals *totals) {
    return totals->bytes[OPERATION_READ] + totals->bytes[OPERATION_WRITE];
}

static inline profile_number file_totals_transfers(const struct file_totals *totals) {
    return totals->counts[OPERATION_READ] + totals->counts[OPERATION_WRITE];
}

static inline profile_number file_totals_cost_ns(const struct file_totals *totals) {
    return totals->ns + totals->text_ns;
}

/* The bytes that one rank moves in a second of that cost. NaN if it is not known. */
profile_number file_totals_rate(const struct file_totals *totals);

bool used_site_is_mpi(const struct used_site *site);
