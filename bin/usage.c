#include "usage.h"

#include "base/compiler.h"
#include "spec/spec.h"
#include "summary/outline.h"
#include "tools/report/render.h"

#define ALL_OF(names) .choices = {names, COUNT_OF(names)}
/* Each command offers the first few of the formats. */
#define FORMATS_UP_TO(last) .choices = {formats, (last) + 1}

static const char *const formats[] = {"text", "json", "html", "csv", "folded"};
static const char *const export_formats[] = {"paraver", "perfetto", "ctf"};
static const char *const networks[] = {"ideal", "flat", "fattree", "dragonfly", "torus"};
static const char *const presets[] = {"default", "tracer"};
static const char *const mappings[] = {"block", "round-robin", "random"};

const struct usage_option usage_help_option = {
    .name = "help", .key = 'h', .help = "print this help", .is_short = true};

static const struct usage_option report_options[] = {
    {"all", 'a', .help = "show every row, whole names, the metrics and the metadata"},
    {"depth", 'd', "N", .help = "show N levels of the region tree"},
    {"min-share", 'p', "PERCENT", .help = "leave out rows with less of the time"},
    {"sort", 's', "KEY", "visit, time, self, max, imbalance, calls, bytes or name",
     ALL_OF(outline_sort_names)},
    {"rank", 'r', "N", .help = "show one rank's values"},
    {"metric", 'm', "NAME", .help = "add columns for any metric; may be repeated"},
    {"format", 'f', "FORMAT", "text (the default), json, csv, html or folded", ALL_OF(formats)},
    {"table", 't', "TABLE",
     "for csv: regions (the default), mpi, ranks, matrix, or a table of a\n"
     "mode or plug-in, such as callsites or samples",
     ALL_OF(render_table_names)},
    {"journals", 'j', "DIR", "look for journals in DIR too", .completion = COMPLETE_FILE},
    {0},
};

const struct usage usage_report = {
    .name = "report",
    .summary = "summarise profiles, or a job that died or is still running",
    .synopsis = "ranktap report [OPTION]... FILE|FOLDER...",
    .description =
        "Summarises a profile, or compares several. For a job that died or is still running, name\n"
        "its output: the report comes from its journals.",
    .options = report_options,
    .arguments = COMPLETE_FILE,
};

static const struct usage_option scaling_options[] = {
    {"weak", 'w', .help = "the problem grows with the ranks, so the ideal time stays the same"},
    {"by", 'b', "KEY", .help = "group runs by this metadata, such as threads, and not by ranks"},
    {"all", 'a', .help = "show every row and whole names"},
    {"format", 'f', "FORMAT", "text (the default), json or html", FORMATS_UP_TO(FORMAT_HTML)},
    {0},
};

const struct usage usage_scaling = {
    .name = "scaling",
    .summary = "show how runs of several sizes scale, and what stops them",
    .synopsis = "ranktap scaling [OPTION]... FILE|FOLDER...",
    .description = "Shows time, speed-up and efficiency against the number of ranks, and the "
                   "regions that stop\n"
                   "scaling first. Runs of one size count as repeats.",
    .options = scaling_options,
    .arguments = COMPLETE_FILE,
};

static const struct usage_option diff_options[] = {
    {"fail-above", 'g', "PERCENT",
     .help = "exit 1 if the run slowed by more than this, and beyond the noise"},
    {"all", 'a', .help = "show every row and whole names"},
    {"format", 'f', "FORMAT", "text (the default), json or html", FORMATS_UP_TO(FORMAT_HTML)},
    {0},
};

const struct usage usage_diff = {
    .name = "diff",
    .summary = "compare two runs or sets of repeats, and gate on a slowdown",
    .synopsis = "ranktap diff [OPTION]... OLD NEW",
    .description = "Shows what changed in time, calls, bytes and metadata. OLD and NEW are each a "
                   "profile, or a\n"
                   "folder of repeats, from which the noise is taken.",
    .options = diff_options,
    .arguments = COMPLETE_FILE,
};

static const struct usage_option analyze_options[] = {
    {"all", 'a', .help = "show every row and whole names"},
    {"format", 'f', "FORMAT", "text (the default) or json", FORMATS_UP_TO(FORMAT_JSON)},
    {0},
};

const struct usage usage_analyze = {
    .name = "analyze",
    .summary = "check a trace, and show who waited for whom",
    .synopsis = "ranktap analyze [OPTION]... TRACE",
    .description = "Checks an OTF2 trace, and shows who waited for whom, the critical path and the "
                   "efficiencies.\n"
                   "TRACE is the folder that trace(output=...) or another tool wrote, or the .otf2 "
                   "file in it.",
    .options = analyze_options,
    .arguments = COMPLETE_FILE,
};

static const struct usage_option export_options[] = {
    {"to", 't', "FORMAT",
     "paraver: OUT.prv, OUT.pcf and OUT.row\n"
     "perfetto: the JSON file OUT, for ui.perfetto.dev\n"
     "ctf: the folder OUT, for babeltrace2 and Trace Compass",
     ALL_OF(export_formats)},
    {"output", 'o', "OUT", "where to write", .is_short = true, .completion = COMPLETE_FILE},
    {"window", 'w', "FROM:TO", .help = "only this part of the run, such as 1.5s:2s"},
    {"ranks", 'r', "LIST", .help = "only these ranks, such as 0-3,8"},
    {0},
};

const struct usage usage_export = {
    .name = "export",
    .summary = "convert a trace for Paraver, Perfetto or CTF readers",
    .synopsis = "ranktap export --to=FORMAT [OPTION]... TRACE -o OUT",
    .description = "Converts an OTF2 trace, merged and on the common clock.",
    .options = export_options,
    .arguments = COMPLETE_FILE,
};

static const struct usage_option replay_options[] = {
    {"network", 'n', "NETWORK",
     "ideal, flat (the default), fattree, dragonfly, torus, a model from\n"
     "'ranktap calibrate' or a SimGrid platform file; with any settings:\n"
     "'fattree(bandwidth=25GB/s,latency=1us,taper=2,eager_limit=8KiB)'",
     .completion = COMPLETE_FILE, ALL_OF(networks)},
    {"collectives", 'c', "LIST",
     "a preset (default, tracer) or algorithms: 'tracer,allreduce=ring'", ALL_OF(presets)},
    {"ranks-per-node", 'r', "N", .help = "1 by default"},
    {"mapping", 'm', "MAPPING", "block (the default), round-robin, random or a file",
     .completion = COMPLETE_FILE, ALL_OF(mappings)},
    {"seed", 'e', "N", .help = "for the random mapping"},
    {"sweep", 's', "NAME=VALUES",
     .help = "also try a setting at other values: latency=1us,2us or latency=1us..64us"},
    {"partial", 'p', .help = "replay what can be of a damaged trace"},
    {"all", 'a', .help = "show every region"},
    {"format", 'f', "FORMAT", "text (the default), json or html", FORMATS_UP_TO(FORMAT_HTML)},

    {"speedup", 'F', "[REGION=]F", "computation is F times as fast, everywhere or in one region",
     .heading = "What-ifs"},
    {"scale-messages", 'M', "F", .help = "every size is multiplied by F"},
    {"resize", 'Z', "OLD=NEW", .help = "a size is replaced; OLD+ means that size or more"},
    {"repeat", 'R', "LOOP=N", .help = "a marked loop or region runs N times over"},
    {"window", 'W', "FROM:TO", .help = "only this part of the run, such as 1.5s:2s"},
    {"job", 'j', "N", .help = "the what-ifs that follow are for the Nth trace alone"},
    {0},
};

const struct usage usage_replay = {
    .name = "replay",
    .summary = "predict how a traced run would go on another network",
    .synopsis = "ranktap replay [OPTION]... TRACE...",
    .description = "Predicts how a traced run would go on another network. Several traces are jobs "
                   "that share it.",
    .options = replay_options,
    .arguments = COMPLETE_FILE,
};

static const struct usage_option calibrate_options[] = {
    {"output", 'o', "FILE", "write the model there, and not to standard output", .is_short = true,
     .completion = COMPLETE_FILE},
    {"time", 't', "TIME", .help = "measure for about this long; 3s by default"},
    {0},
};

const struct usage usage_calibrate = {
    .name = "calibrate",
    .summary = "measure this network, under mpiexec, for replay",
    .synopsis = "mpiexec -n 2 ranktap calibrate [OPTION]...",
    .description =
        "Measures the network between rank 0 and the first rank on another node, or else rank 1, "
        "and\n"
        "writes a model for 'ranktap replay --network=FILE'. Give each rank an idle core.",
    .options = calibrate_options,
};

static const struct usage_option run_options[] = {
    {"config", 'c', "CONFIG",
     "by default RANKTAP_CONFIG, else CALI_CONFIG, else\n" SPEC_DEFAULT
     ".\nOptions alone, as in -c sampling=false, change that one",
     .is_short = true, .completion = COMPLETE_CONFIG},
    {0},
};

const struct usage usage_run = {
    .name = "run",
    .summary = "profile a program, with no rebuild",
    .synopsis = "mpiexec -n N ranktap run [-c CONFIG] -- PROGRAM [ARGUMENT]...",
    .description = "Runs the program with the library preloaded.",
    .options = run_options,
    .arguments = COMPLETE_PROGRAM,
};

static const struct usage_option no_options[] = {{0}};

const struct usage usage_check = {
    .name = "check",
    .summary = "check a config string before a job depends on it",
    .synopsis = "ranktap check ['CONFIG']",
    .description =
        "Checks a config string, by default RANKTAP_CONFIG or CALI_CONFIG, and prints what it\n"
        "would run. The exit status is 2 after a mistake, but 0 if slips of typing were mended.",
    .options = no_options,
    .arguments = COMPLETE_CONFIG,
};

static const struct usage_option options_options[] = {
    {"markdown", 'm', .help = "as the manual's reference page"},
    {0},
};

const struct usage usage_options = {
    .name = "options",
    .summary = "list the configs and their options",
    .synopsis = "ranktap options [--markdown]",
    .description =
        "Lists the configs and options of this build, and of the plug-ins in RANKTAP_PLUGIN_PATH.",
    .options = options_options,
};

static const struct usage_option recover_options[] = {
    {"output", 'o', "FILE", "write to FILE, not to OUTPUT", .is_short = true,
     .completion = COMPLETE_FILE},
    {"overwrite", 'w', .help = "replace the file that is there, and do not keep it"},
    {"journals", 'j', "DIR", "look for journals in DIR too", .completion = COMPLETE_FILE},
    {0},
};

const struct usage usage_recover = {
    .name = "recover",
    .summary = "write the profile of a job that did not finish",
    .synopsis = "ranktap recover [-o FILE] [--overwrite] [--journals=DIR] OUTPUT",
    .description =
        "Writes the profile of a job that died or is still running, from its journals or one-rank\n"
        "files. OUTPUT is the name that the job's config gave. The newest run gets that name, and\n"
        "the others OUTPUT.1, OUTPUT.2 and so on.",
    .options = recover_options,
    .arguments = COMPLETE_FILE,
};

const struct usage *const usage_all[] = {
    &usage_report,    &usage_scaling, &usage_diff,  &usage_analyze, &usage_export,  &usage_replay,
    &usage_calibrate, &usage_run,     &usage_check, &usage_options, &usage_recover, NULL};
