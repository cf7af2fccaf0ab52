#include "job/mpi/library.h"

#include "base/text.h"
#include "job/backends/backends.h"
#include "job/mpi/objects.h"
#include "job/mpi/routes.h"
#include "mpi_build.h"
#include "os/loaded.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef OPEN_MPI
void *library_handles[HANDLE_COUNT];
__typeof__(&PMPI_Comm_create_group) library_create_group_unchecked;
#endif

__typeof__(&PMPI_Initialized) library_initialized;

static enum library_state state;
static const char *path = "";

const char *library_path(void) { return SHARED_LOAD(path); }

const char *library_mpich_version(void) {
    static const char label[] = "MPICH Version:";
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    PMPI(Get_library_version)(text, &length);
    if (!has_prefix(text, label))
        return NULL;
    return text + strlen(label) + strspn(text + strlen(label), " \t");
}

static int never_copy(MPI_Comm comm, int key, void *extra, void *from, void *to, int *copied) {
    (void)comm, (void)key, (void)extra, (void)from, (void)to;
    *copied = 0;
    return MPI_SUCCESS;
}

void library_call_on_free(MPI_Comm comm, MPI_Comm_delete_attr_function *function) {
    int key;
    PMPI(Comm_create_keyval)(never_copy, function, &key, NULL);
    PMPI(Comm_set_attr)(comm, key, NULL);
    PMPI(Comm_free_keyval)(&key);
}

static void fill_tables(const struct objects *found) {
    SHARED_STORE(path, found->mpi.dlpi_name);
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        struct profiling_name name = objects_profiling_name(i);
        any_function own = (any_function)loaded_symbol(&found->mpi, name.text);
        library_own[i] = own ? own : objects_find_elsewhere(name.text);
    }

    library_initialized =
        (__typeof__(&PMPI_Initialized))loaded_symbol(&found->mpi, "PMPI_Initialized");
    routes_find(found);
}

#ifdef RANKTAP_STATIC

#ifdef OPEN_MPI
extern __typeof__(PMPI_Comm_create_group) ompi_comm_create_group __attribute__((weak));
#endif

/* `found` is NULL if MPI is static, and then no tool can come between. */
static enum library_state adopt(const struct objects *found) {
#define LINK(name, kind) (any_function) PMPI_##name,
    static const any_function linked[FUNCTION_COUNT] = {MPI_FUNCTIONS(LINK)};
    if (found) {
        fill_tables(found);
    } else {
        SHARED_STORE(path, BUILT_FOR_PATH);
        memcpy(library_own, linked, sizeof linked);
        memcpy(library_next, linked, sizeof linked);
        library_initialized = PMPI_Initialized;
    }

#ifdef OPEN_MPI
#define LINK_HANDLE(name) library_handles[HANDLE_##name] = &(name);
    LIBRARY_HANDLES(LINK_HANDLE)
    library_create_group_unchecked = ompi_comm_create_group;
#endif
    return LIBRARY_READY;
}

static bool find_objects(struct objects *found, bool needed) {
    (void)needed;
    return objects_find(found, false) && loaded_symbol(&found->mpi, "PMPI_Init");
}

int library_fit(bool needed) {
    (void)needed;
    return 1;
}

void library_load(void) {}

#else

/* As the loader would have: a site picks among MPIs of one ABI with LD_LIBRARY_PATH. */
void library_load(void) {
    struct text folders = {0};
    char candidate[PATH_MAX];
    const char *listed = getenv("LD_LIBRARY_PATH");
    bool chosen = false;

    text_add(&folders, listed ? listed : "");
    for (char *rest = folders.bytes, *folder; !chosen && (folder = strsep(&rest, ":"));) {
        snprintf(candidate, sizeof candidate, "%s/" BUILT_FOR_SONAME, folder);
        chosen = access(candidate, R_OK) == 0;
    }

    text_free(&folders);
    if (chosen || !dlopen(BUILT_FOR_PATH, RTLD_LAZY | RTLD_GLOBAL))
        dlopen(BUILT_FOR_SONAME, RTLD_LAZY | RTLD_GLOBAL);
    dlerror(); /* Our failures are not the program's. */
}

static bool find_objects(struct objects *found, bool needed) { return objects_find(found, needed); }

static bool is_of_our_family(const struct dl_phdr_info *mpi) {
    /* Serial stand-ins for MPI have no PMPI. */
    if (!loaded_symbol(mpi, "PMPI_Init"))
        return false;

    bool is_standard = has_prefix(basename(mpi->dlpi_name), "libmpi_abi");
#if defined(OPEN_MPI)
    return !is_standard && loaded_symbol(mpi, "ompi_mpi_comm_world");
#elif defined(MPICH_NUMVERSION)
    return !is_standard && loaded_symbol(mpi, "MPIR_Dup_fn");
#elif defined(MPI_ABI_VERSION)
    return is_standard;
#else
    return !is_standard && strcmp(basename(mpi->dlpi_name), BUILT_FOR_SONAME) == 0;
#endif
}

/* Within a family, the best back end is the one that wraps the most of the library's functions, and
 * then the one that expects the fewest that it lacks. */
int library_fit(bool needed) {
    struct objects found;
    if (!objects_find_mpi(&found, needed))
        return BACKEND_SEES_NO_MPI;
    if (!is_of_our_family(&found.mpi))
        return BACKEND_DOES_NOT_FIT;

    enum { MORE_THAN_ALL = 4096 };
    int score = MORE_THAN_ALL;
    for (int i = 0; i < FUNCTION_COUNT; i++)
        score += loaded_symbol(&found.mpi, objects_profiling_name(i).text) ? MORE_THAN_ALL : -1;
    return score;
}

static bool find_handles(const struct dl_phdr_info *mpi) {
#ifdef OPEN_MPI
#define NAME(name) #name,
    static const char *const names[HANDLE_COUNT] = {LIBRARY_HANDLES(NAME)};
    for (int i = 0; i < HANDLE_COUNT; i++) {
        library_handles[i] = objects_find_variable(mpi, names[i]);
        if (!library_handles[i])
            return false;
    }
    library_create_group_unchecked =
        (__typeof__(&PMPI_Comm_create_group))loaded_symbol(mpi, "ompi_comm_create_group");
#endif
    (void)mpi;
    return true;
}

static enum library_state adopt(const struct objects *found) {
    if (!found)
        return LIBRARY_ABSENT;

    fill_tables(found);
    return is_of_our_family(&found->mpi) && find_handles(&found->mpi) ? LIBRARY_READY
                                                                      : LIBRARY_FOREIGN;
}

#endif

enum library_state library_find(bool load) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (ACQUIRE(state) != LIBRARY_ABSENT)
        return ACQUIRE(state);
    if (backends_choose(load) != &this_backend)
        return LIBRARY_ABSENT;

    struct objects objects;
    bool found = find_objects(&objects, load); /* Before the lock: it may wait for the loader. */

    pthread_mutex_lock(&lock);
    if (state == LIBRARY_ABSENT)
        PUBLISH(state, adopt(found ? &objects : NULL));
    pthread_mutex_unlock(&lock);

    free(objects.tools.items);
    return ACQUIRE(state);
}
