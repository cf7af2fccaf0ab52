#include "modes/files/job/sites.h"

#include "job/core/modules.h"
#include "job/core/scripts.h"
#include "modes/files/job/return_chain.h"
#include "modes/files/names.h"
#include "os/pages.h"
#include "os/tasks.h"
#include "profile/user_code.h"

enum {
    /* The first may be a template's, or lack a name, so the view gets a few to choose from. */
    NATIVE_DEPTH = 3,
    LEAST_STEPS = 32, /* In which a signal's frame is looked for. */
    SETS = 16,
    WAYS = 32, /* The calls of one function share a set. */
    THREAD_LIMIT = 1024,
};

struct known_chain {
    uint64_t key; /* 0 if the site is a script's, and the chain only leads to its interpreter. */
    struct return_chain chain;
};

struct known_chains {
    uint32_t next_way;
    struct known_chain sets[SETS][WAYS];
};

/* By the numbers of the threads' trees. Only its thread uses each, and never in a handler. */
static struct known_chains *chains_of[THREAD_LIMIT];

static struct known_chain *set_at(struct known_chains *chains, uintptr_t floor) {
    return chains->sets[(floor * HASH_MULTIPLIER >> 32) % SETS];
}

static uint64_t script_key(void) {
    int saved_errno = errno;
    uint64_t position = ACQUIRE(script_reader)->position();
    errno = saved_errno;
    return position;
}

uint64_t file_site_recall(const struct ranktap_thread *thread, uintptr_t floor) {
    if (!UNWIND_WORKS)
        return 1;

    uint32_t number = thread->tree.thread;
    if (number >= THREAD_LIMIT || !chains_of[number])
        return 0;

    const struct known_chain *set = set_at(chains_of[number], floor);
    for (const struct known_chain *known = set; known < set + WAYS && known->chain.floor; known++) {
        if (return_chain_matches(&known->chain, floor))
            return known->key ? known->key : script_key();
    }
    return 0;
}

static void remember(const struct ranktap_thread *thread, const struct known_chain *known) {
    uint32_t number = thread->tree.thread;
    if (number >= THREAD_LIMIT)
        return;

    if (!chains_of[number])
        chains_of[number] = pages_allocate(sizeof **chains_of);
    if (!chains_of[number])
        return;

    struct known_chain *set = set_at(chains_of[number], known->chain.floor);
    for (uint32_t way = 0; way < WAYS; way++) {
        if (!set[way].chain.floor || return_chain_matches(&set[way].chain, known->chain.floor)) {
            set[way] = *known;
            return;
        }
    }
    set[chains_of[number]->next_way++ % WAYS] = *known;
}

static bool is_script(uint64_t code) { return JOURNAL_CODE_MODULE(code) == JOURNAL_SCRIPT_MODULE; }

/* Functions and lines are not known until the end, so this goes by the module alone. */
static bool may_be_users(uint64_t code) {
    enum { UNKNOWN, USERS, A_LIBRARYS };
    static uint8_t owners[JOURNAL_SCRIPT_MODULE];
    uint32_t module = JOURNAL_CODE_MODULE(code);
    if (!module || is_script(code))
        return module != 0;

    if (SHARED_LOAD(owners[module]) == UNKNOWN) {
        const char *path = *modules_path(code) ? modules_path(code) : program_invocation_name;
        locale_t programs = uselocale(text_locale()); /* In another, matching may allocate. */
        SHARED_STORE(owners[module], code_is_users(path, "", "?") ? USERS : A_LIBRARYS);
        uselocale(programs);
    }
    return SHARED_LOAD(owners[module]) == USERS;
}

/* NULL unless the code is in a library whose name tells how to mend its calls. */
static const char *library_of(uint64_t code) {
    static const char *const libraries[][2] = {
        {"libhdf5", LIBRARY_HDF5},      {"libnetcdf", LIBRARY_NETCDF},
        {"libpnetcdf", LIBRARY_NETCDF}, {"libstdc++", LIBRARY_CXX},
        {"libc++", LIBRARY_CXX},        {"libgfortran", LIBRARY_FORTRAN},
        {"libifcore", LIBRARY_FORTRAN}, {"libpetsc", LIBRARY_PETSC},
        {"libadios2", LIBRARY_ADIOS},   {"libsqlite3", LIBRARY_SQLITE},
        {"libparquet", LIBRARY_PARQUET}};
    const char *name = basename(modules_path(code));

    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        if (has_prefix(name, libraries[i][0]))
            return libraries[i][1];
    }
    return NULL;
}

/* Lists the frames above the floor, and lays the chain as far as they decide the site. Returns
 * whether that chain can be used. */
static bool walk_stack(struct script_stack *stack, struct return_chain *chain,
                       struct file_site *site, struct unwind *walk) {
    uint32_t user_frames = 0;
    bool is_usable = true;

    for (stack->is_cut = true; stack->is_cut && stack->count < SCRIPT_STACK_LIMIT;) {
        bool is_ours = walk->registers[UNWIND_SP] < chain->floor && !stack->count;
        uint64_t code = is_ours ? 0 : modules_code(unwind_address(walk));
        if (!is_ours && user_frames < NATIVE_DEPTH)
            is_usable = is_usable && return_chain_add(chain, walk);

        stack->is_cut = unwind_step(walk);
        site->in_handler |= stack->is_cut && walk->interrupted;
        if (is_ours)
            continue;

        stack->frames[stack->count++] = (struct stack_frame){code, walk->registers[UNWIND_SP]};
        user_frames += user_frames || may_be_users(code);
        if (user_frames >= NATIVE_DEPTH && stack->count >= LEAST_STEPS)
            break;
    }

    stack->is_lost = !stack->is_cut && unwind_is_lost(walk);
    return is_usable && chain->length && !site->in_handler;
}

static void choose_frames(struct file_site *site, const struct script_stack *stack) {
    uint32_t first = 0;
    for (; first < stack->count && !may_be_users(stack->frames[first].code); first++) {
        const char *library = library_of(stack->frames[first].code);

        /* The outermost is the one that the user calls, but PETSc passes HDF5's settings on. */
        if (library && !(*site->library && strcmp(library, LIBRARY_PETSC) == 0))
            site->library = library;
    }

    /* A library's own thread has no frame of the user's. */
    if (first == stack->count)
        first = 0;

    uint32_t depth =
        stack->count && is_script(stack->frames[first].code) ? ROW_SITE_DEPTH : NATIVE_DEPTH;
    for (uint32_t i = first; i < stack->count && site->depth < depth; i++) {
        uint64_t code = stack->frames[i].code;
        if (depth > NATIVE_DEPTH && !may_be_users(code))
            continue;

        modules_note(code);
        site->codes[site->depth++] = code;
        site->key = hash_step(site->key, code);
    }
}

void file_site_find(struct file_site *site, const struct ranktap_thread *thread,
                    struct unwind *walk, uintptr_t floor) {
    *site = (struct file_site){.key = 1, .library = ""};
    if (!UNWIND_WORKS)
        return;

    struct script_stack stack = {0};
    struct known_chain known = {.chain.floor = floor};
    bool is_usable = walk_stack(&stack, &known.chain, site, walk);

    const struct script_reader *scripts = ACQUIRE(script_reader);
    if (scripts && stack.count)
        scripts->join(&stack, thread_id());

    choose_frames(site, &stack);
    site->key = hash_step(site->key, (uintptr_t)site->library) | 1;
    if (!is_usable)
        return;

    uint64_t position = site->depth && is_script(site->codes[0]) ? script_key() : 0;
    known.key = position ? 0 : site->key;
    site->key = position ? position : site->key;
    remember(thread, &known);
}
