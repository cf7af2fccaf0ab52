/* PMIx's store, through the same libpmix that Open MPI uses. The types are the standard's, as far
 * as they are needed, so ranktap builds without PMIx's headers. */
#include "job/mpi/launcher_store.h"

#include "job/mpi/library.h"

#ifdef OPEN_MPI

#include "base/text.h"
#include "job/mpi/imports.h"
#include "os/loaded.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define KEY "ranktap.present"
enum { PMIX_BOOL = 1, PMIX_GLOBAL = 3 };

struct pmix_process {
    char job[256];
    uint32_t rank;
};

struct pmix_value {
    uint16_t type;
    union {
        bool flag;
        uint64_t largest[3];
    } data;
};

struct pmix_info {
    char key[512];
    uint32_t flags;
    struct pmix_value value;
};

static struct {
    int (*init)(struct pmix_process *self, struct pmix_info *info, size_t count);
    int (*put)(uint8_t scope, const char *key, struct pmix_value *value);
    int (*get)(const struct pmix_process *of, const char *key, const struct pmix_info *info,
               size_t count, struct pmix_value **value);
    struct pmix_process self;
    bool has_announced;
} pmix;

static void *find(const char *name) {
    struct dl_phdr_info definer;
    return loaded_find_definer(name, &definer) ? loaded_symbol(&definer, name) : NULL;
}

/* Open MPI 4 gets PMIx through a component, which MPI_Init would load in a moment. One that has a
 * PMIx built in is named otherwise, and is of no use: another copy would be a second client. */
static void load_component(void) {
    static const char *const places[] = {"openmpi", "openmpi/lib/openmpi*"};
    const char *library = library_path();

    for (size_t i = 0; i < COUNT_OF(places) && !find("PMIx_Init"); i++) {
        struct text pattern = {0};
        glob_t found = {0};
        text_printf(&pattern, "%.*s%s/mca_pmix_ext*.so", (int)(basename(library) - library),
                    library, places[i]);
        if (glob(text_string(&pattern), 0, NULL, &found) == 0 && found.gl_pathc == 1 &&
            !dlopen(found.gl_pathv[0], RTLD_LAZY))
            dlerror(); /* Our failure is not the program's. */
        globfree(&found);
        text_free(&pattern);
    }
}

bool launcher_store_is_offered(void) { return getenv("PMIX_NAMESPACE") && getenv("PMIX_RANK"); }

const char *launcher_store_job_name(void) { return ""; }

/* Under Open MPI 5 with PMIx 5, another host's key is found only by a lookup that waits for ever if
 * there is none. Ranks that missed one another would send messages that nobody expects. */
static bool shows_all_keys(bool is_open_mpi_5) {
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    const char *local = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (size && local && strcmp(size, local) == 0)
        return true;

    const char *(*get_version)(void) = find("PMIx_Get_version");
    const char *digits = get_version ? strpbrk(get_version(), "0123456789") : NULL;
    return !is_open_mpi_5 && digits && strtol(digits, NULL, 10) < 5;
}

/* Open MPI commits the key with its own. */
static int start_and_announce(struct pmix_process *self, struct pmix_info *info, size_t count) {
    int status = pmix.init(self, info, count);
    if (status == 0 && self && !pmix.has_announced) {
        pmix.self = *self;
        pmix.has_announced =
            pmix.put(PMIX_GLOBAL, KEY, &(struct pmix_value){PMIX_BOOL, {true}}) == 0;
    }

    return status;
}

/* Open MPI 5 aborts if PMIx is up already, so the key is put when Open MPI itself starts PMIx. */
bool launcher_store_announce(uint32_t rank) {
    (void)rank;
    bool is_open_mpi_5 = find("PMPI_Session_init") != NULL;
    load_component();

    pmix.init = find("PMIx_Init");
    pmix.put = find("PMIx_Put");
    pmix.get = find("PMIx_Get");

    return pmix.init && pmix.put && pmix.get && shows_all_keys(is_open_mpi_5) &&
           imports_replace("PMIx_Init", (void (*)(void))start_and_announce);
}

static bool setting(const char *name, bool otherwise) {
    const bool *value = find(name);
    return value ? *value : otherwise;
}

/* A site can have Open MPI fetch keys lazily, or start without a barrier. */
bool launcher_store_is_published(uint32_t own_rank) {
    (void)own_rank;
    return pmix.has_announced && !setting("opal_pmix_base_async_modex", false) &&
           setting("opal_pmix_collect_all_data", true);
}

bool launcher_store_has(uint32_t rank) {
    /* Without this, PMIx waits for a key that may yet come. Not pmix.optional, which asks only this
     * process's cache: with PMIX_MCA_gds=hash, that lacks other hosts' keys. */
    static const struct pmix_info no_waiting = {"pmix.immediate", 0, {PMIX_BOOL, {true}}};
    struct pmix_process other = pmix.self;
    struct pmix_value *value = NULL;

    other.rank = rank;
    bool found = pmix.get(&other, KEY, &no_waiting, 1, &value) == 0;
    free(value);
    return found;
}

#endif
