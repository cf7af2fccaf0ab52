/* What the files mode leaves in a profile. share/doc/format.md describes it. */
#pragma once

/* A row for each pattern of pattern.h, and beneath it one for each site, as in journal/row_sites.h.
 * A site's label is "INTERFACE\tLIBRARY". */
#define TABLE_FILES "files"
/* The folder that patterns without a leading slash are in. */
#define FACT_FOLDER "files.folder"
#define PART_FILES "files" /* In the account and the timeline. */

#define INTERFACE_POSIX "POSIX"
#define INTERFACE_STDIO "stdio"
#define INTERFACE_UNBUFFERED "unbuffered stdio"
#define INTERFACE_INDEPENDENT "independent MPI-IO"
#define INTERFACE_COLLECTIVE "collective MPI-IO"

#define LIBRARY_HDF5 "HDF5"
#define LIBRARY_NETCDF "netCDF"
#define LIBRARY_PETSC "PETSc"
#define LIBRARY_ADIOS "ADIOS2"
#define LIBRARY_SQLITE "SQLite"
#define LIBRARY_PARQUET "Parquet"
#define LIBRARY_CXX "C++"
#define LIBRARY_FORTRAN "Fortran"

enum operation {
    OPERATION_READ,
    OPERATION_WRITE,
    OPERATION_OPEN,
    OPERATION_CLOSE,
    OPERATION_STAT,
    OPERATION_SYNC,
    OPERATION_CHANGE, /* Of the name, the size or the view. */
    OPERATIONS
};

/* Each operation's time. With ".count" it gives their number, but for reads and writes see below.
 */
static const char *const operation_metrics[OPERATIONS] = {
    "files.read_time", "files.write_time", "files.open_time",  "files.close_time",
    "files.stat_time", "files.sync_time",  "files.change_time"};

/* Bytes, with ".count" and ".size.K". */
#define METRIC_FILES_READ "files.read"
#define METRIC_FILES_WRITTEN "files.written"
#define METRIC_FILES_TIME "files.time"         /* Of all operations, on all threads. */
#define METRIC_FILES_BLOCKING "files.blocking" /* Of that, the lead thread's during the run. */
#define METRIC_FILES_LINES "files.lines"       /* Writes that ended with a line's end. */
/* Followed by a number's place in the pattern, and then by ".min" or ".max". */
#define METRIC_FILES_NUMBER "files.number."

/* On the table itself: the bytes that the kernel counted for the process, and those of them that
 * passed no wrapper. */
#define METRIC_KERNEL_READ "files.kernel.read"
#define METRIC_KERNEL_WRITTEN "files.kernel.written"
#define METRIC_MISSED_READ "files.missed.read"
#define METRIC_MISSED_WRITTEN "files.missed.written"
