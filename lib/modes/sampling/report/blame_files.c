#include "modes/sampling/report/blame_files.h"

#include "base/patterns.h"
#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "modes/sampling/report/blame_calls.h"
#include "profile/file_calls.h"
#include "profile/user_code.h"
#include "table/function_name.h"

#include <math.h>

enum { CALL_WIDTH = 32 };

/* Binary in place of text, or far fewer calls, is taken to leave a tenth of the time. */
static const double CURE_SAVES = 0.9;

static const struct use_words {
    const char *activity;
    const char *advice; /* {array} stands for the language's way to move a whole array. */
    bool is_input;
} words_of[FILE_USES] = {
    [FILE_OPENING] = {"opening and closing files",
                      "Open each file once and keep it open, or use "
                      "fewer files",
                      false},
    [FILE_INPUT] = {"reading input",
                    "Read each file only once, in large pieces: a whole array with {array}", true},
    [FILE_TEXT_INPUT] = {"reading input number by number",
                         "Keep the input in binary, and read a whole array with {array}", true},
    [FILE_OUTPUT] = {"writing output", "Write less often, and a whole array at a time with {array}",
                     false},
    [FILE_TEXT_OUTPUT] = {"writing output number by number",
                          "Write binary in place of text, a whole array at a time with {array}",
                          false},
    [FILE_SYNC] = {"waiting for its output to reach the disk",
                   "Sync the file once at most, after the last write, or leave that to the system",
                   false},
    [FILE_ON_FOLDERS] = {"making, listing or removing folders",
                         "Use fewer folders, and make or list each only once", false},
};

static const struct use_words flushing_words = {
    "flushing its output",
    "Drop the flush, or flush once after the last write, so that the buffer can fill", false};

static const struct use_words printing_words = {
    "printing",
    "Print less often, and on one rank only. If it is data, write it to a file, a whole array at a "
    "time with {array}",
    false};

static const struct use_words parquet_words = {
    "writing Parquet",
    "Write less often, with lighter compression or none, and in large row groups", false};

static const struct use_words compressing_words = {"compressing its output",
                                                   "Compress less, or not at all", false};

/* What a blamed function does with files. */
struct file_work {
    struct blame blame;
    enum file_use use; /* FILE_UNUSED if it is not known. */
    const char *call;  /* The library's function that has most of the time. */
    bool prints, compresses;
};

/* The time of the blamed line that samples do not show to be I/O, by `uneven` or on average. */
static profile_number rest_of_line_ns(struct diagnosis *diagnosis, const struct finding *uneven,
                                      const struct blame *blame, bool with_callees) {
    struct measure all = measure_of(diagnosis, METRIC_SAMPLED_WORK, uneven);
    struct measure files = measure_of(diagnosis, METRIC_SAMPLED_FILES, uneven);
    if (blame->line == PROFILE_NONE ||
        !code_has_line(diagnosis->profile->nodes.items[blame->line].name))
        return 0;

    profile_number ns = measure_at(&all, blame->line) - measure_at(&files, blame->line);
    return with_callees ? ns : fmaxl(0, ns - measure_callees(&all, blame->function));
}

static bool is_fortran_io(const struct profile_node *nodes, uint32_t line) {
    for (uint32_t call = nodes[line].first_child; call != PROFILE_NONE;
         call = nodes[call].next_sibling) {
        if (file_is_fortran_statement(nodes[call].name))
            return true;
    }

    return false;
}

/* Only a part of the samples in a Fortran statement show what it is, but it is the whole line. The
 * function may have many such lines, under several callers. */
static void count_whole_lines(const struct measure *files, uint32_t top, struct blame *blame) {
    const struct profile *profile = files->diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(profile, top, row)) {
        if (!stacks_is_line(&nodes[row]) || !is_fortran_io(nodes, row) ||
            nodes[nodes[row].parent].name != nodes[blame->function].name)
            continue;

        struct blame line = {.function = nodes[row].parent, .line = row};
        blame->ns += rest_of_line_ns(files->diagnosis, files->uneven, &line, true);
        blame->average_ns += rest_of_line_ns(files->diagnosis, NULL, &line, true);
    }
}

/* A line that prints also builds its text. It may compute as well, hence the limit. */
static void count_building_of_text(const struct measure *files, struct blame *blame) {
    struct diagnosis *diagnosis = files->diagnosis;
    blame->ns += fminl(blame->ns, rest_of_line_ns(diagnosis, files->uneven, blame, false));
    blame->average_ns += fminl(blame->average_ns, rest_of_line_ns(diagnosis, NULL, blame, false));
}

static bool is_hdf5_or_netcdf(const char *call) {
    return has_prefix(call, "H5") || has_prefix(call, "nc_");
}

/* These may compress what they write. */
static bool is_packing_call(const char *call) {
    static const char *const calls[] = {"savez_compressed", "gzip.write", "write_table", NULL};
    return is_hdf5_or_netcdf(call) || patterns_match(calls, call);
}

/* For a small slice, h5py and netCDF4 take far longer than the library beneath them. */
static void count_indexing(const struct measure *files, struct blame *blame) {
    const struct profile_node *nodes = files->diagnosis->profile->nodes.items;
    struct measure work = measure_of(files->diagnosis, METRIC_SAMPLED_WORK, files->uneven);
    struct measure average = measure_of(files->diagnosis, METRIC_SAMPLED_WORK, NULL);

    for (uint32_t row = nodes[blame->line].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (code_is_python_indexing(nodes[row].name)) {
            blame->ns += measure_at(&work, row);
            blame->average_ns += measure_at(&average, row);
        }
    }
}

/* Most calls do not tell where their output goes. But the job's files may have got far too little
 * for so much time. The limit is a tenth of the speed at which numbers are formatted. */
static bool prints(const struct diagnosis *diagnosis, const struct file_work *work) {
    const double least_bytes_per_ns = 0.001;
    if (patterns_match((const char *const[]){"printf", "__printf_chk", "puts", NULL}, work->call))
        return true;

    bool is_for_data = is_packing_call(work->call) ||
                       patterns_match((const char *const[]){"pwrite*", "sendfile*", "savetxt",
                                                            "json.*", "to_csv", NULL},
                                      work->call);
    if (is_for_data || (work->use != FILE_OUTPUT && work->use != FILE_TEXT_OUTPUT))
        return false;

    /* Outside Python, a bare write is as likely to go to a socket. */
    const char *line = work->blame.line == PROFILE_NONE
                           ? ""
                           : diagnosis->profile->nodes.items[work->blame.line].name;
    if (has_prefix(work->call, "write") && file_language_at(line) != LANGUAGE_PYTHON)
        return false;

    profile_number ns =
        summary_total(diagnosis->summary, work->blame.function, METRIC_SAMPLED_FILES);
    return diagnosis->file_output.is_known && diagnosis->file_output.ns < ns / 10 &&
           diagnosis->file_output.bytes < least_bytes_per_ns * ns;
}

/* The average rank's time in the libraries that compress. */
static profile_number compressing_ns(struct diagnosis *diagnosis) {
    static const char *const libraries[] = {"libz.so*",  "libz-*",  "libzstd*",
                                            "libblosc*", "liblz4*", "libsz*",
                                            "libaec*",   "libbz2*", NULL};
    const struct profile_node *nodes = diagnosis->profile->nodes.items;
    struct measure self = measure_of(diagnosis, METRIC_SAMPLED_SELF, NULL);
    uint32_t table = code_table(diagnosis->summary, TABLE_SAMPLED);
    profile_number ns = 0;

    for (uint32_t row = table == PROFILE_NONE ? table : nodes[table].first_child;
         row != PROFILE_NONE; row = nodes[row].next_sibling) {
        if (patterns_match(libraries, nodes[row].attribute))
            ns += measure_at(&self, row);
    }

    return ns;
}

static struct file_work find_file_work(const struct measure *measure, uint32_t top) {
    const struct profile *profile = measure->diagnosis->profile;
    struct file_work work = {.blame = blame_find(measure, top)};
    profile_number most_ns = 0;

    /* The function may have left the calls to several of its own callees. */
    for (uint32_t row = work.blame.function; row != PROFILE_NONE;
         row = profile_walk(profile, work.blame.function, row)) {
        const struct profile_node *node = &profile->nodes.items[row];
        profile_number ns = measure_at(measure, row);
        if (ns > most_ns && strcmp(node->attribute, ATTRIBUTE_LIBRARY_CALL) == 0) {
            work.use = file_use_of(node->name);
            work.call = node->name;
            most_ns = ns;
        }
    }

    work.prints = work.use && prints(measure->diagnosis, &work);
    work.compresses = work.use == FILE_OUTPUT && is_packing_call(work.call) &&
                      compressing_ns(measure->diagnosis) > work.blame.average_ns / 2;
    if (work.use && file_is_fortran_statement(work.call))
        count_whole_lines(measure, top, &work.blame);
    else if (work.prints)
        count_building_of_text(measure, &work.blame);
    else if (work.use && is_hdf5_or_netcdf(work.call) && work.blame.line != PROFILE_NONE)
        count_indexing(measure, &work.blame);
    return work;
}

static enum file_language language_of(const struct finding *finding, const char *call) {
    if (file_is_fortran_statement(call))
        return LANGUAGE_FORTRAN;
    return strstr(call, "std::") ? LANGUAGE_CXX
                                 : file_language_at(text_string(&finding->code.location));
}

static const struct use_words *words_for(const struct file_work *work) {
    if (work->prints)
        return &printing_words;
    if (work->compresses)
        return &compressing_words;
    if (strcmp(work->call, "write_table") == 0)
        return &parquet_words;
    return strstr(work->call, "flush") ? &flushing_words : &words_of[work->use];
}

/* Users of HDF5 and netCDF keep their format, so they are told to use the same call. Those of
 * pandas keep their tables. */
static const char *array_call_for(const struct finding *finding, const struct file_work *work) {
    if (is_hdf5_or_netcdf(work->call))
        return work->call;
    if (strstr(work->call, "_csv"))
        return words_for(work)->is_input ? "read_parquet" : "to_parquet";
    return file_array_call(language_of(finding, work->call), words_for(work)->is_input);
}

static void set_advice(struct finding *finding, const struct file_work *work) {
    const struct use_words *words = words_for(work);
    const char *slot = strchrnul(words->advice, '{');

    text_truncate(&finding->advice, 0);
    text_add_bytes(&finding->advice, words->advice, (size_t)(slot - words->advice));
    if (*slot) {
        text_add(&finding->advice, array_call_for(finding, work));
        text_add(&finding->advice, slot + strlen("{array}"));
    }

    text_add_char(&finding->advice, '.');
    if (work->compresses && is_hdf5_or_netcdf(work->call))
        text_add(&finding->advice,
                 " Make the chunks fit the writes, so that none is packed twice.");
}

/* Ends a sentence with "writing output in save, mostly in fwrite", and adds the rest. */
static void describe(struct finding *finding, const struct measure *measure,
                     const struct file_work *work) {
    const struct profile *profile = measure->diagnosis->profile;
    blame_set_code(finding, profile, &work->blame);
    set_advice(finding, work);

    evidence_add(finding, " {name} in ", words_for(work)->activity);
    blame_add_function(&finding->evidence, profile, work->blame.function);
    evidence_add(finding, ", mostly in ");
    function_name_add(&finding->evidence, work->call, CALL_WIDTH);
    evidence_add(finding, ".");

    blame_describe_callers(finding, profile, &work->blame);
    blame_describe_missing_symbols(finding, measure, &work->blame);
}

static bool is_on_all_ranks(const struct measure *measure, const struct file_work *work) {
    struct spread time =
        summary_spread(measure->diagnosis->summary, work->blame.function, measure->metric);
    return time.min >= time.avg / 2;
}

static void describe_all_ranks(struct finding *finding, const struct measure *measure,
                               const struct file_work *work) {
    profile_number ns = work->blame.average_ns, run_ns = measure->diagnosis->findings->run_ns;
    evidence_add(finding, "Each rank spends about {time}, {share} of the run,", (double)ns,
                 (double)fminl(1, ns / run_ns));
    describe(finding, measure, work);
}

/* Plain reads and writes may be as cheap as they can be, so the ranks can only share them. The
 * other uses have a cure, which saves the slow ranks' whole lead and not only their excess. */
static void advise_slow_ranks(struct diagnosis *diagnosis, struct finding *finding,
                              const struct file_work *work, profile_number file_share) {
    enum file_use use = work->use;
    bool has_own_cure = words_for(work) != &words_of[use];
    const char *verb = words_of[use].is_input ? "read" : "write";
    if (use == FILE_INPUT || (use == FILE_OUTPUT && !has_own_cure)) {
        text_truncate(&finding->advice, 0);
        text_printf(&finding->advice,
                    "Let every rank %s its own part, in large pieces, with MPI_File_%s_at_all or a "
                    "file each.",
                    verb, verb);
        return;
    }

    profile_number slow_part = (profile_number)finding->ranks.count / diagnosis->summary->ranks;
    finding->saving_ns *= CURE_SAVES * file_share / (1 - slow_part);
    finding->saving_ns = fminl(finding->saving_ns, diagnosis->findings->run_ns);
    if (use != FILE_SYNC && use != FILE_ON_FOLDERS && !has_own_cure)
        text_printf(&finding->advice, " Or let every rank %s its own part.", verb);
}

bool blame_files_for_excess(struct diagnosis *diagnosis, struct finding *finding) {
    struct measure files = measure_of(diagnosis, METRIC_SAMPLED_FILES, finding);
    struct measure all = measure_of(diagnosis, METRIC_SAMPLED_WORK, finding);
    uint32_t top = blame_region_row(diagnosis, finding->node);
    struct file_work work = find_file_work(&files, top);

    profile_number excess_ns = fmaxl(measure_at(&all, top), finding->saving_ns);
    if (!work.use || work.blame.ns < excess_ns / 2 ||
        finding->ranks.count >= diagnosis->summary->ranks)
        return false;

    finding->kind = &file_io_finding;
    text_truncate(&finding->evidence, 0);

    /* When all ranks do it, that some are slower at it matters less than that it is slow. */
    if (is_on_all_ranks(&files, &work)) {
        finding->saving_ns = CURE_SAVES * (work.blame.average_ns + work.blame.ns);
        finding->saving_ns = fminl(finding->saving_ns, diagnosis->findings->run_ns);
        finding->slowest_rank = PROFILE_NONE;
        rank_set_free(&finding->ranks);
        describe_all_ranks(finding, &files, &work);
        return true;
    }

    struct spread time = summary_spread(diagnosis->summary, work.blame.function, files.metric);
    evidence_add(finding, time.ranks == finding->ranks.count ? "{Ranks} alone" : "{Ranks}");
    evidence_add(finding, finding->ranks.count == 1 ? " spends {time}" : " each spend {time}",
                 (double)(work.blame.average_ns + work.blame.ns));
    describe(finding, &files, &work);
    blame_describe_waiting(diagnosis, finding);

    advise_slow_ranks(diagnosis, finding, &work, fminl(1, work.blame.ns / excess_ns));
    return true;
}

void blame_files_on_all_ranks(struct diagnosis *diagnosis) {
    struct measure files = measure_of(diagnosis, METRIC_SAMPLED_FILES, NULL);
    struct file_work work = find_file_work(&files, blame_region_row(diagnosis, PROFILE_ROOT));
    if (!work.use || !is_on_all_ranks(&files, &work) ||
        findings_have(diagnosis->findings, &file_io_finding,
                      diagnosis->profile->nodes.items[work.blame.function].name))
        return;

    /* A few samples that happen to fall into a write must not make a finding. */
    profile_number saving_ns = CURE_SAVES * work.blame.ns;
    if (!blame_is_certain(diagnosis, saving_ns - diagnosis->least_ns, work.blame.ns))
        return;

    struct finding *finding =
        diagnosis_report(diagnosis, &file_io_finding, PROFILE_ROOT, saving_ns, "");
    if (finding)
        describe_all_ranks(finding, &files, &work);
}

void blame_files_add_waiting(struct diagnosis *diagnosis, struct finding *finding) {
    if (finding->ranks.count)
        blame_describe_waiting(diagnosis, finding);
}
