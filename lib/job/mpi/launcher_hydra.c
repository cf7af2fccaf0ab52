/* Hydra's store, through the lines of PMI-1 on the socket that MPICH itself uses. */
#include "job/mpi/launcher_store.h"

#include "job/mpi/library.h"

#ifndef OPEN_MPI

#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LINE_BYTES = 1024 };

static char job_name[256];

static int pmi_socket(void) {
    const char *number = getenv("PMI_FD");
    return number ? (int)strtol(number, NULL, 10) : -1;
}

/* Whether the socket is known not to be Hydra's. Inside a container its name cannot be read. */
static bool leads_to_other_server(int socket) {
    struct ucred server;
    struct text name = {0};
    struct error ignored;
    char path[64];
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &server, &(socklen_t){sizeof server}) != 0)
        return true;

    snprintf(path, sizeof path, "/proc/%d/comm", (int)server.pid);
    bool is_other = file_read(path, sizeof path, &name, &ignored) && !strstr(name.bytes, "hydra");
    text_free(&name);
    return is_other;
}

/* Slurm and Flux set PMI_FD too, and Intel's Hydra has not been tried. */
bool launcher_store_is_offered(void) {
    return getenv("MPI_LOCALNRANKS") && !getenv("I_MPI_HYDRA_UUID") &&
           !leads_to_other_server(pmi_socket());
}

/* Sends the line, and replaces it by the answer. */
static bool ask(char line[LINE_BYTES]) {
    int socket = pmi_socket();
    size_t length = strlen(line);
    if (TEMP_FAILURE_RETRY(send(socket, line, length, MSG_NOSIGNAL)) != (ssize_t)length)
        return false;

    for (length = 0; !length || line[length - 1] != '\n';) {
        ssize_t more = TEMP_FAILURE_RETRY(recv(socket, line + length, LINE_BYTES - 1 - length, 0));
        if (more <= 0)
            return false;
        length += (size_t)more;
    }
    line[length] = '\0';
    return true;
}

const char *launcher_store_job_name(void) {
    static const char label[] = " kvsname=";
    char line[LINE_BYTES] = "cmd=get_my_kvsname\n";
    if (*job_name || !launcher_store_is_offered() || !ask(line))
        return job_name;

    const char *name = strstr(line, label);
    if (name) {
        name += strlen(label);
        snprintf(job_name, sizeof job_name, "%.*s", (int)strcspn(name, " \n"), name);
    }
    return job_name;
}

static bool succeeds(const char *command, uint32_t rank, const char *rest) {
    char line[LINE_BYTES];
    snprintf(line, sizeof line, "cmd=%s kvsname=%s key=ranktap-%u%s\n", command, job_name, rank,
             rest);
    return ask(line) && strstr(line, " rc=0");
}

bool launcher_store_announce(uint32_t rank) {
    /* A host's first greeting empties its store, so ours must come before the key. */
    char greeting[LINE_BYTES] = "cmd=init pmi_version=1 pmi_subversion=1\n";
    return ask(greeting) && *launcher_store_job_name() && succeeds("put", rank, " value=1");
}

bool launcher_store_has(uint32_t rank) { return succeeds("get", rank, ""); }

/* Hydra holds keys back until all ranks are in a barrier. */
bool launcher_store_is_published(uint32_t own_rank) { return launcher_store_has(own_rank); }

#endif
