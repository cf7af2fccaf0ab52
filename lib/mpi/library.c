#include "mpi/library.h"

#include "base/array.h"
#include "base/text.h"
#include "mpi_build.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

any_function library_own[FUNCTION_COUNT], library_next[FUNCTION_COUNT];
#ifdef OPEN_MPI
void *library_handles[HANDLE_COUNT];
__typeof__(&PMPI_Comm_create_group) library_create_group_unchecked;
#endif

#ifdef RANKTAP_STATIC

#ifdef OPEN_MPI
extern __typeof__(PMPI_Comm_create_group) ompi_comm_create_group __attribute__((weak));
#endif

const char *library_path(void) { return BUILT_FOR_PATH; }

static void link_all(void) {
#define LINK(name, kind) \
    library_own[FUNCTION_##name] = library_next[FUNCTION_##name] = (any_function)PMPI_##name;
    MPI_FUNCTIONS(LINK)
#ifdef OPEN_MPI
#define LINK_HANDLE(name) library_handles[HANDLE_##name] = &(name);
    LIBRARY_HANDLES(LINK_HANDLE)
    library_create_group_unchecked = ompi_comm_create_group;
#endif
}

enum library_state library_find(bool load) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)load;
    pthread_once(&once, link_all);
    return LIBRARY_READY;
}

#else

static enum library_state state;
static const char *path = "";

const char *library_path(void) { return path; }

struct names {
    ARRAY(char *) all;
};

static int list_object(struct dl_phdr_info *object, size_t size, void *context) {
    struct names *names = context;
    char **slot = ARRAY_ADD(names->all);
    (void)size;
    if (slot)
        *slot = strdup(object->dlpi_name);
    return 0;
}

/* The loaded library that defines `symbol`, even one that Python opened with RTLD_LOCAL. */
static void *open_definer(const char *symbol) {
    struct names names = {0};
    void *library = NULL;
    Dl_info self, definer;
    dladdr(&state, &self);
    dl_iterate_phdr(list_object, &names); /* dlopen may not be called from inside it. */
    for (uint32_t i = 0; i < names.all.count; i++) {
        const char *name = names.all.items[i];
        void *object =
            name && !library ? dlopen(*name ? name : NULL, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *address = object ? dlsym(object, symbol) : NULL;
        if (address && dladdr(address, &definer) && definer.dli_fbase != self.dli_fbase) {
            library = dlopen(definer.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
            SHARED_STORE(path, definer.dli_fname);
        }
        if (object)
            dlclose(object);
        free(names.all.items[i]);
    }
    free(names.all.items);
    return library;
}

/* As the loader would have: a site picks among MPIs of one ABI with LD_LIBRARY_PATH. */
static void load_built_for(void) {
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
}

static bool has_our_abi(void *library) {
    if (!library_own[FUNCTION_Init] || strstr(path, "libmpi_abi"))
        return false;
#ifdef OPEN_MPI
#define NAME(name) #name,
    static const char *const names[HANDLE_COUNT] = {LIBRARY_HANDLES(NAME)};
    for (int i = 0; i < HANDLE_COUNT; i++) {
        if (!dlsym(library, names[i]))
            return false;
        /* The program may hold the copy that everyone uses. */
        SHARED_STORE(library_handles[i], dlsym(RTLD_DEFAULT, names[i]) ?: dlsym(library, names[i]));
    }
    library_create_group_unchecked =
        (__typeof__(&PMPI_Comm_create_group))dlsym(library, "ompi_comm_create_group");
    return true;
#else
    return !dlsym(library, "ompi_mpi_comm_world");
#endif
}

enum library_state library_find(bool load) {
    if (ACQUIRE(state) != LIBRARY_ABSENT)
        return state;
    void *library = open_definer("PMPI_Init");
    if (!library) /* Serial stand-ins for MPI have no PMPI. */
        library = open_definer("MPI_Init");
    if (!library && load) {
        load_built_for();
        library = open_definer("PMPI_Init");
    }
    for (int i = 0; library && i < FUNCTION_COUNT; i++) {
        char name[80];
        snprintf(name, sizeof name, "P%s", function_names[i]);
        void *next = dlsym(RTLD_NEXT, name + 1), *own = dlsym(library, name);
        SHARED_STORE(library_own[i], (any_function)own);
        SHARED_STORE(library_next[i], (any_function)(next  ? next
                                                     : own ? own
                                                           : dlsym(library, name + 1)));
    }
    if (library)
        PUBLISH(state, has_our_abi(library) ? LIBRARY_READY : LIBRARY_FOREIGN);
    dlerror(); /* Our failed look-ups are not the program's. */
    return ACQUIRE(state);
}

#endif
