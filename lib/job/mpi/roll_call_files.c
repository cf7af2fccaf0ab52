#include "job/mpi/roll_call_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "job/core/runtime.h"
#include "job/mpi/launcher_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ALL_PRESENT "all" /* Any other verdict is the rank that made it. */
enum { FIRST_PAUSE_US = 1000, LONGEST_PAUSE_US = 200000, VERDICT_BYTES = 16 };

static struct text folder, own_file, verdict_file;

/* A number that all ranks of this launch share, and no other launch; 0 if there is none. */
static uint64_t job_key(void) {
    static const char *const of_launch[] = {"SLURM_STEP_ID",   "PALS_APID",      "ALPS_APP_ID",
                                            "FLUX_JOB_ID",     "PMIX_NAMESPACE", "PMI_JOBID",
                                            "I_MPI_HYDRA_UUID"};
    static const char *const of_allocation[] = {"SLURM_JOB_ID", "SLURM_RESTART_COUNT"};
    const char *name = launcher_store_job_name();
    uint64_t key = *name ? hash_string(0, name) : 0;

    for (size_t i = 0; i < COUNT_OF(of_launch); i++) {
        if ((name = getenv(of_launch[i])))
            key = hash_string(key, name);
    }

    for (size_t i = 0; key && i < COUNT_OF(of_allocation); i++) {
        if ((name = getenv(of_allocation[i])))
            key = hash_string(key, name);
    }
    return key;
}

bool roll_call_files_announce(const char *beside, const char *occasion) {
    char host[HOST_NAME_MAX + 1] = "";
    uint64_t key = job_key();
    if (!key)
        return false;

    gethostname(host, sizeof host - 1);
    text_printf(&folder, "%s/.ranktap-%s-%016" PRIx64, beside, occasion, key);
    text_printf(&own_file, "%s/%s-%d", text_string(&folder), host, (int)getpid());
    text_printf(&verdict_file, "%s/.verdict", text_string(&folder));
    file_make_parents(text_string(&own_file));

    int file = open(text_string(&own_file), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file >= 0)
        close(file);
    return file >= 0;
}

static uint32_t count_ranks(void) {
    DIR *listing = opendir(text_string(&folder));
    uint32_t count = 0;

    for (struct dirent *entry; listing && (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    if (listing)
        closedir(listing);
    return count;
}

static bool read_verdict(char verdict[VERDICT_BYTES]) {
    /* Opening the folder makes NFS forget that the link was missing. */
    int opened = open(text_string(&folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened >= 0)
        close(opened);

    ssize_t length = readlink(text_string(&verdict_file), verdict, VERDICT_BYTES - 1);
    verdict[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* A symbolic link gets its name and its content in one step. If another rank was first, `verdict`
 * becomes that one's. */
static void propose(char verdict[VERDICT_BYTES]) {
    if (symlink(verdict, text_string(&verdict_file)) != 0)
        read_verdict(verdict);
}

bool roll_call_files_all_present(uint32_t rank, uint32_t size, unsigned patience_ms) {
    /* The others give rank 0 time to judge. */
    uint64_t due_ns = clock_monotonic_ns() + (rank ? 2 : 1) * (NS_PER_SECOND / 1000) * patience_ms;
    char verdict[VERDICT_BYTES];
    if (size == 1) {
        roll_call_files_remove();
        return true;
    }

    for (unsigned pause_us = FIRST_PAUSE_US; !read_verdict(verdict);) {
        bool all = rank == 0 && count_ranks() == size;
        if (all || clock_monotonic_ns() > due_ns) {
            if (all)
                memcpy(verdict, ALL_PRESENT, sizeof ALL_PRESENT);
            else
                snprintf(verdict, sizeof verdict, "%u", rank);
            propose(verdict);
            break;
        }

        usleep(pause_us);
        if (pause_us < LONGEST_PAUSE_US)
            pause_us += pause_us / 4;
    }

    bool all_present = strcmp(verdict, ALL_PRESENT) == 0;
    if (!all_present) /* If the job dies, a later launch of the same name must not count it. */
        unlink(text_string(&own_file));
    if (!all_present && *verdict)
        runtime.leader = (uint32_t)strtoul(verdict, NULL, 10);
    return all_present;
}

bool roll_call_files_exist(void) { return folder.length > 0; }

/* Its own file goes first, so that a rank which comes later can never count all. */
void roll_call_files_remove(void) {
    if (!folder.length)
        return;

    unlink(text_string(&own_file));
    unlink(text_string(&verdict_file));
    rmdir(text_string(&folder));
    text_truncate(&folder, 0);
}
