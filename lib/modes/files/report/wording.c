#include "modes/files/report/wording.h"

#include "profile/file_calls.h"
#include "table/function_name.h"

#include <math.h>
#include <string.h>

enum { FUNCTION_WIDTH = 60, LARGE_TRANSFER_BYTES = 256 << 10 };

static bool writes(const struct file_work *work) {
    const profile_number *ns = work->culprits.times_ns;
    return ns[OPERATION_WRITE] + ns[OPERATION_SYNC] >= ns[OPERATION_READ];
}

static const char *verb_of(const struct file_work *work) { return writes(work) ? "write" : "read"; }

static bool comes_through(const struct file_work *work, const char *library) {
    return strcmp(work->culprit->library, library) == 0;
}

static enum file_language language_of(const struct file_work *work) {
    if (comes_through(work, LIBRARY_FORTRAN))
        return LANGUAGE_FORTRAN;
    if (comes_through(work, LIBRARY_CXX))
        return LANGUAGE_CXX;
    return file_language_at(work->culprit->location);
}

static void advise_collective(struct text *advice, const struct file_work *work) {
    if (comes_through(work, LIBRARY_HDF5) && language_of(work) == LANGUAGE_PYTHON)
        text_add(advice, "collectively, inside 'with dataset.collective'");
    else if (comes_through(work, LIBRARY_HDF5))
        text_add(advice, "collectively, with H5Pset_dxpl_mpio and H5FD_MPIO_COLLECTIVE");
    else if (comes_through(work, LIBRARY_NETCDF))
        text_add(advice, "collectively, in netCDF's collective mode");
    else
        text_printf(advice, "collectively, with MPI_File_%s_at_all", verb_of(work));
}

static void advise_larger(struct text *advice, const struct file_work *work) {
    const char *verb = writes(work) ? "Write" : "Read";
    bool is_independent = strcmp(work->culprit->interface, INTERFACE_INDEPENDENT) == 0;

    if (comes_through(work, LIBRARY_HDF5) || comes_through(work, LIBRARY_NETCDF))
        text_printf(advice, "%s a whole array or slab in one call", verb);
    else if (used_site_is_mpi(work->culprit))
        text_printf(advice, "%s a whole array in one call", verb);
    else
        text_printf(advice, "%s in larger pieces: a whole array at a time with %s", verb,
                    file_array_call(language_of(work), !writes(work)));

    if (is_independent && work->busy_ranks > 1) {
        text_add(advice, ", and ");
        advise_collective(advice, work);
    } else if (comes_through(work, LIBRARY_HDF5)) {
        text_add(advice, ". If the dataset is chunked, make the chunks larger");
    }
}

static const char *flush_advice(const struct file_work *work) {
    switch (language_of(work)) {
    case LANGUAGE_CXX:
        return "Drop the flush after each line: write '\\n' in place of std::endl";
    case LANGUAGE_FORTRAN:
        return "Drop the FLUSH after each line, so that the buffer can fill";
    case LANGUAGE_PYTHON:
        return "Drop the flush after each line, and leave the file its default buffering";
    default:
        if (strcmp(work->culprit->interface, INTERFACE_POSIX) == 0)
            return "Gather the lines in a buffer, as fopen and fputs would, and write that";
        return "Drop the fflush after each line, or the line buffering, so that the buffer can "
               "fill";
    }
}

static void advise_sharing(struct text *advice, const struct file_work *work) {
    text_printf(advice, "Let every rank %s its own part, ", verb_of(work));
    if (comes_through(work, LIBRARY_HDF5) && !used_site_is_mpi(work->culprit))
        text_add(advice, "with parallel HDF5 or a file each");
    else if (used_site_is_mpi(work->culprit))
        advise_collective(advice, work);
    else
        text_printf(advice, "with MPI_File_%s_at_all or a file each", verb_of(work));
}

/* Nothing is plainly amiss, so this names what may be. */
static void advise_on_volume(struct text *advice, const struct file_work *work) {
    const struct used_site *site = work->culprit;
    bool are_large = file_totals_bytes(&work->totals) >=
                     LARGE_TRANSFER_BYTES * file_totals_transfers(&work->totals);
    bool write_one_file =
        writes(work) && work->busy_ranks > 1 && !used_site_is_mpi(site) && !strchr(site->name, '*');

    if (!are_large)
        text_add(advice, "Use calls of 1 MB or more, since each may wait for the disk, as with "
                         "O_DIRECT. ");
    if (write_one_file)
        text_add(advice, "Give each rank a file, since ranks that write to one file take turns "
                         "at its lock. ");

    text_printf(advice, "%s %s less or less often, or use a faster file system",
                advice->length ? "Otherwise" : "The calls are large enough, so", verb_of(work));
}

/* A library that makes the calls has its own settings for them. NULL if none is known. */
static const char *advice_for_library(const struct file_work *work) {
    static const struct {
        const char *library;
        enum file_cause cause;
        const char *advice;
    } cures[] = {
        {LIBRARY_PETSC, CAUSE_FLUSHED_LINES,
         "PETSc's ASCII viewers flush each line. Use a binary or HDF5 viewer, or view less often"},
        {LIBRARY_ADIOS, CAUSE_FEW_RANKS,
         "Let more ranks write: raise ADIOS2's NumAggregators, or set "
         "AggregationType=EveryoneWrites"},
        {LIBRARY_SQLITE, CAUSE_SYNCS,
         "SQLite syncs at each commit. Commit less often, or set PRAGMA synchronous=OFF if a power "
         "cut may lose the file"},
        {LIBRARY_PARQUET, CAUSE_SMALL_TRANSFERS, "Write the table in larger row groups"},
    };

    for (size_t i = 0; i < COUNT_OF(cures); i++) {
        if (work->cause == cures[i].cause && writes(work) && comes_through(work, cures[i].library))
            return cures[i].advice;
    }
    return NULL;
}

static void advise(struct text *advice, const struct file_work *work) {
    const char *for_library = advice_for_library(work);
    if (for_library) {
        text_printf(advice, "%s.", for_library);
        return;
    }

    switch (work->cause) {
    case CAUSE_SMALL_TRANSFERS:
        advise_larger(advice, work);
        break;
    case CAUSE_UNBUFFERED:
        text_add(advice, "Give the stream a buffer, with setvbuf and _IOFBF");
        break;
    case CAUSE_FLUSHED_LINES:
        text_add(advice, flush_advice(work));
        break;
    case CAUSE_OPENS:
        text_add(advice, "Open each file once and keep it open, or use fewer files");
        break;
    case CAUSE_STATS:
        text_add(advice, "Ask about the file once, and keep the answer");
        break;
    case CAUSE_SYNCS:
        text_add(advice, "Sync the file once, after the last write, or leave that to the system");
        break;
    case CAUSE_INDEPENDENT:
        text_printf(advice, "Let the ranks %s ", verb_of(work));
        advise_collective(advice, work);
        break;
    case CAUSE_FEW_RANKS:
        advise_sharing(advice, work);
        break;
    default:
        advise_on_volume(advice, work);
    }

    text_add_char(advice, '.');
}

/* Adds "out.bin", or "out.bin and other files". */
static void add_files(struct finding *finding, const struct file_work *work,
                      const struct used_site *named) {
    profile_number named_ns = 0;
    for (uint32_t i = 0; i < work->sites.count; i++) {
        if (work->sites.items[i]->path == named->path)
            named_ns += file_totals_cost_ns(&work->sites.items[i]->totals);
    }

    text_add(&finding->file, named->path);
    evidence_add(finding, "{name}", named->name);
    if (named_ns < 0.9L * file_totals_cost_ns(&work->totals))
        evidence_add(finding, " and other files");
}

/* Adds "2.00 MB at 50.0 MB/s", of one rank. */
static void add_bandwidth(struct finding *finding, const struct file_totals *totals, double ranks) {
    evidence_add(finding, "{bytes}", (double)(file_totals_bytes(totals) / ranks));
    if (!isnan(file_totals_rate(totals)))
        evidence_add(finding, " at {bytes}/s", (double)file_totals_rate(totals));
}

static void add_transfers(struct finding *finding, const struct file_work *work, double ranks) {
    const char *kind = "";
    if (strcmp(work->culprit->interface, INTERFACE_INDEPENDENT) == 0)
        kind = "independent MPI-IO ";
    else if (strcmp(work->culprit->interface, INTERFACE_COLLECTIVE) == 0)
        kind = "collective MPI-IO ";
    else if (work->cause == CAUSE_UNBUFFERED)
        kind = "unbuffered ";

    enum operation operation = writes(work) ? OPERATION_WRITE : OPERATION_READ;
    double count = (double)work->culprits.counts[operation];
    evidence_add(finding, "{count} {name}{name}{name} of {bytes}", count / ranks, kind,
                 verb_of(work), spread_count(count / ranks) == 1 ? "" : "s",
                 (double)work->culprits.bytes[operation] / fmax(count, 1));
    if (work->cause == CAUSE_FLUSHED_LINES)
        evidence_add(finding, ", each flushed at the end of a line");
}

static void add_calls(struct finding *finding, const struct file_work *work, double ranks) {
    const profile_number *counts = work->totals.counts;
    if (work->cause == CAUSE_OPENS)
        evidence_add(finding, "{count} opens", (double)counts[OPERATION_OPEN] / ranks);
    else if (work->cause == CAUSE_STATS)
        evidence_add(finding, "{count} stats", (double)counts[OPERATION_STAT] / ranks);
    else if (work->cause == CAUSE_SYNCS)
        evidence_add(finding, "{count} syncs", (double)counts[OPERATION_SYNC] / ranks);
    else
        add_transfers(finding, work, ranks);
}

void file_work_describe(struct finding *finding, const struct file_work *work,
                        const struct diagnosis *diagnosis) {
    const struct used_site *site = work->culprit;
    double ns = (double)work->blocking.max, ranks = work->busy_ranks;
    bool is_alone = work->busy_ranks == finding->ranks.count;

    if (finding->ranks.count) {
        evidence_add(finding, is_alone ? "{Ranks} alone" : "{Ranks}");
        evidence_add(finding, finding->ranks.count == 1 ? " spends {time}" : " each spend {time}",
                     ns);
    } else {
        evidence_add(finding, "Each rank spends up to {time}, {share} of the run,", ns,
                     fmin(1, ns / (double)diagnosis->findings->run_ns));
    }

    if (*site->function) {
        finding_set_code(finding, site->function, site->location);
        evidence_add(finding, " in ");
        function_name_add(&finding->evidence, site->function, FUNCTION_WIDTH);
    }

    evidence_add(finding, " on ");
    add_files(finding, work, site);

    /* The others may only have touched the file, so an average over all would describe nobody. */
    bool are_shared = finding->ranks.count && !is_alone;
    if (are_shared)
        ranks = 1;
    evidence_add(finding, are_shared ? ". The job makes " : ". It makes ");
    add_calls(finding, work, ranks);

    if (file_totals_bytes(&work->totals) > 0) {
        evidence_add(finding, ", and moves ");
        add_bandwidth(finding, &work->totals, ranks);
    }
    evidence_add(finding, ".");
    if (work->layers_ns > ns / 10)
        evidence_add(finding, " The layers above those calls take about {time} more.",
                     (double)work->layers_ns);

    text_truncate(&finding->advice, 0);
    advise(&finding->advice, work);
}

void file_work_name_file(struct finding *finding, const struct file_work *work) {
    evidence_add(finding, " The I/O is on ");
    add_files(finding, work, work->sites.items[0]);

    /* What goes through a mapping is not counted, so a few bytes beside it would mislead. */
    if (file_totals_bytes(&work->totals) >= LARGE_TRANSFER_BYTES) {
        evidence_add(finding, ": ");
        add_bandwidth(finding, &work->totals, 1);
    }
    evidence_add(finding, ".");
}
