#include "modes/sampling/view/user_stacks.h"

#include "base/patterns.h"
#include "profile/accumulate.h"
#include "profile/stacks.h"
#include "profile/user_code.h"

/* A function with less of the rank's sampled time counts as part of its caller. */
static const double LEAST_SHARE = 0.002;

/* One stack on its way into the table. */
struct addition {
    struct user_stacks *stacks;
    const struct sampled_stack *stack;
    bool uses_files;
};

static profile_number sampled_ns(struct profile *profile, uint32_t row) {
    const struct profile_cell *cell =
        profile_cell(profile, row, profile_find_metric(profile, METRIC_SAMPLED));
    return cell ? cell->sum : 0;
}

static bool has_enough_time(struct profile *profile, const char *function) {
    uint32_t table = profile_table(profile, TABLE_SAMPLED);
    profile_number all_ns = sampled_ns(profile, table);
    return sampled_ns(profile, profile_find_node(profile, table, function)) >= LEAST_SHARE * all_ns;
}

static void add_time(const struct addition *addition, uint32_t row) {
    struct profile *profile = addition->stacks->profile;
    uint32_t rank = addition->stacks->rank;
    uint64_t ns = addition->stack->ns;
    const char *metric = addition->stack->in_mpi ? METRIC_SAMPLED_MPI : METRIC_SAMPLED_WORK;

    profile_accumulate(profile, row, profile_metric(profile, metric, "ns"), rank, ns);
    if (!addition->stack->in_mpi && (addition->stack->in_team || !addition->stack->on_main_thread))
        profile_accumulate(profile, row, profile_metric(profile, METRIC_SAMPLED_PARALLEL, "ns"),
                           rank, ns);
    if (addition->uses_files)
        profile_accumulate(profile, row, profile_metric(profile, METRIC_SAMPLED_FILES, "ns"), rank,
                           ns);
}

/* Adds the time to a child of `parent`, and returns it; PROFILE_NONE if there is no room. */
static uint32_t add_row(const struct addition *addition, uint32_t parent, const char *attribute,
                        const char *name) {
    struct user_stacks *stacks = addition->stacks;
    uint32_t row = profile_find_node(stacks->profile, parent, name);
    if (row == PROFILE_NONE && parent != PROFILE_NONE && stacks->rows < USER_STACKS_ROW_LIMIT) {
        row = profile_node(stacks->profile, parent, attribute, name);
        stacks->rows++;
    }

    if (row != PROFILE_NONE)
        add_time(addition, row);
    return row;
}

/* As add_row. A function whose name would pass for something else gets "()" after it. */
static uint32_t add_function_row(const struct addition *addition, uint32_t parent,
                                 const char *attribute, const char *function, bool is_ambiguous) {
    struct text name = {0};
    text_add(&name, function);
    if (is_ambiguous)
        text_add(&name, "()");

    uint32_t row = add_row(addition, parent, attribute, text_string(&name));
    text_free(&name);
    return row;
}

/* A comparison that a library's sort calls back is a part of that sort. Returns the first frame
 * outside it, or 0 if there is none. */
static uint32_t skip_comparison(const struct sampled_stack *stack) {
    static const char *const sorts[] = {"*qsort*", "msort_with_tmp*", NULL};
    for (uint32_t i = 1; i + 1 < stack->depth; i++) {
        const struct named_frame *frame = &stack->frames[i];
        if (!frame->is_users && stack->frames[i + 1].is_users &&
            patterns_match(sorts, frame->function))
            return i + 1;
    }

    return 0;
}

/* The line to change is the one that launches the kernel. */
static bool is_kernel_launcher(const struct named_frame *frames, uint32_t at) {
    return at > 0 && code_is_kernel_launcher(frames[at].function, frames[at - 1].function);
}

uint32_t user_stacks_innermost(const struct sampled_stack *stack) {
    uint32_t unnamed = stack->depth;
    for (uint32_t i = skip_comparison(stack); i < stack->depth; i++) {
        if (!stack->frames[i].is_users || is_kernel_launcher(stack->frames, i))
            continue;
        if (code_has_symbol(stack->frames[i].function))
            return i;
        if (unnamed == stack->depth)
            unnamed = i;
    }

    return unnamed;
}

/* Of the first `count` frames, the name of the outermost that uses a file, or NULL. Closing a file
 * also writes what is left in its buffer, so opening and closing yield to the other uses. */
static const char *find_file_call(const struct named_frame *frames, uint32_t count) {
    const char *call = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const char *statement = NULL;
        if (has_prefix(frames[i + 1].module, "libgfortran") &&
            has_prefix(frames[i].module, "libc.so"))
            statement = file_fortran_statement(frames[i].function);

        if (statement)
            call = statement;
        else if (frames[i].file_use > FILE_OPENING || (frames[i].file_use == FILE_OPENING && !call))
            call = frames[i].file_call;
    }

    return call;
}

/* Whether a frame is in a shared library other than a language's runtime. */
static bool is_in_other_library(const struct named_frame *frame) {
    static const char *const runtimes[] = {"libc.so",     "libstdc++", "libc++",
                                           "libgfortran", "libifport", "libpython"};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        if (has_prefix(frame->module, runtimes[i]))
            return false;
    }

    return has_prefix(frame->module, "lib");
}

static bool is_mpi4py(const struct named_frame *frame) {
    return has_prefix(frame->module, "MPI.") && code_is_python_extension(frame->module);
}

/* mpi4py's frame, unless it is only taking Python's lock back, or in a call that is not recorded.
 */
static const struct named_frame *find_beneath_mpi4py(const struct named_frame *frames,
                                                     uint32_t at) {
    for (uint32_t i = at; i-- > 0;) {
        if (has_prefix(frames[i].function, "pthread_cond_") ||
            has_prefix(frames[i].module, "libmpi"))
            return &frames[i];
    }

    return &frames[at];
}

/* A decorator's inner function, or a private one. */
static bool is_python_wrapper(const struct named_frame *frame) {
    const char *name = frame->function;
    return frame_is_python(frame) &&
           (strstr(name, "<locals>") || (name[0] == '_' && name[1] != '_'));
}

/* Python's libraries put wrappers, some of them compiled, in front of the function that a script
 * calls. Failing that function, this gives the first frame that is no wrapper in Python. */
static const struct named_frame *find_scripts_callee(const struct named_frame *frames,
                                                     uint32_t caller) {
    const struct named_frame *native = NULL;
    for (uint32_t i = caller; i-- > 0;) {
        if (is_python_wrapper(&frames[i]))
            continue;
        if (frame_is_python(&frames[i]))
            return &frames[i];

        if (!native)
            native = &frames[i];
        if (is_mpi4py(native))
            return find_beneath_mpi4py(frames, i);
        if (native->is_users)
            break;
    }

    return native ? native : &frames[caller - 1];
}

/* The frame that the user's frame `caller` called, or NULL. A sleep or an allocation is preferred
 * to the layers of a language's runtime above it. Other libraries have their own reasons: CUDA
 * sleeps while the GPU works. */
static const struct named_frame *find_callee(const struct named_frame *frames, uint32_t caller) {
    /* Behind a binding such as mpi4py, ranktap's time would pass for the binding's. */
    if (strcmp(frames[0].function, ROW_RANKTAP) == 0)
        return &frames[0];

    /* Through any library, it matters most that the time is the GPU's. */
    for (uint32_t i = caller; i-- > 0;) {
        if (frames[i].system_use == SYSTEM_IN_CUDA)
            return &frames[i];
    }

    for (uint32_t i = caller; i-- > 0 && !is_in_other_library(&frames[i]);) {
        if (frames[i].system_use)
            return &frames[i];
    }

    /* What is wholly inlined from a system header is just a part of the line. */
    if (frames[0].code == frames[caller].code)
        return NULL;
    return frame_is_python(&frames[caller]) ? find_scripts_callee(frames, caller)
                                            : &frames[caller - 1];
}

/* Findings go by a row's name, so NumPy's `select` must not pass for the system's. */
static void add_python_callee(const struct addition *addition, uint32_t line,
                              const char *function) {
    bool is_ambiguous = system_use_of(function) || file_use_of(function);
    add_function_row(addition, line, ATTRIBUTE_LIBRARY_CALL, function, is_ambiguous);
}

/* A name such as __sin_fma or _PyEval_EvalFrame would tell the user less than its library's. */
static void add_callee(const struct addition *addition, uint32_t line,
                       const struct named_frame *callee) {
    if (callee->is_users)
        add_row(addition, line, ATTRIBUTE_STRIPPED, callee->module);
    else if (strcmp(callee->function, "<module>") == 0) /* A Python library's top level. */
        add_row(addition, line, ATTRIBUTE_LIBRARY_CALL, "import");
    else if (strcmp(callee->function, ROW_UNKNOWN) == 0) /* As Numba's is. */
        add_row(addition, line, ATTRIBUTE_LIBRARY_CALL, "generated code");
    else if (strstr(callee->module, "vdso")) /* The kernel's code behind clock_gettime. */
        add_row(addition, line, ATTRIBUTE_LIBRARY_CALL, "reading the clock");
    else if (callee->system_use == SYSTEM_IN_CUDA &&
             *callee->function == '_') /* A launch's steps. */
        add_row(addition, line, ATTRIBUTE_LIBRARY_CALL, "cudaLaunchKernel");
    else if (is_mpi4py(callee))
        add_row(addition, line, ATTRIBUTE_LIBRARY_CALL, SYSTEM_MPI4PY_NAME);
    else if (frame_is_python(callee))
        add_python_callee(addition, line, callee->function);
    else if (code_is_python_indexing(callee->function)) /* Cython puts a long prefix before it. */
        add_row(addition, line, ATTRIBUTE_LIBRARY_CALL,
                strstr(callee->function, "etitem__") - strlen("__s"));
    else if (code_has_symbol(callee->function) && *callee->function != '_')
        add_row(addition, line, ATTRIBUTE_LIBRARY_CALL, callee->function);
    else
        add_row(addition, line, ATTRIBUTE_LIBRARY_CALL, callee->module);
}

/* Whether a frame outside the innermost one has a row. Recursion keeps only its innermost frame. */
static bool has_own_row(const struct named_frame *frames, uint32_t at, uint32_t innermost) {
    if (!frames[at].is_users || !code_has_symbol(frames[at].function))
        return false;

    uint32_t callee = at - 1;
    while (callee > innermost && !frames[callee].is_users)
        callee--;
    return frames[callee].function != frames[at].function;
}

/* Adds rows for the user's functions and their lines. Returns the row of the innermost line, or
 * PROFILE_NONE if the stack was cut before it. */
static uint32_t add_functions(const struct addition *addition, uint32_t row, uint32_t innermost) {
    const struct named_frame *frames = addition->stack->frames;
    uint32_t line = PROFILE_NONE;

    for (uint32_t i = addition->stack->depth; i-- > innermost;) {
        if (i > innermost && !has_own_row(frames, i, innermost))
            continue;
        if (!has_enough_time(addition->stacks->profile, frames[i].function))
            return PROFILE_NONE;

        /* Without debug information, the row of the caller's line is named for its module. */
        bool is_ambiguous = strcmp(frames[i].function, frames[i].module) == 0;
        row = add_function_row(addition, row, ATTRIBUTE_FUNCTION, frames[i].function, is_ambiguous);
        line = add_row(addition, row, ATTRIBUTE_LINE,
                       *frames[i].line ? frames[i].line : frames[i].module);
    }

    return line;
}

void user_stacks_add(struct user_stacks *stacks, uint32_t row, const struct sampled_stack *stack) {
    const struct profile *profile = stacks->profile;
    uint32_t innermost = user_stacks_innermost(stack);
    if (innermost == stack->depth || stack->is_idle)
        return;

    /* Other threads may write files while the main one computes, which costs no time. */
    const char *file_call = NULL;
    if (stack->on_main_thread && !stack->in_mpi)
        file_call = find_file_call(stack->frames, innermost);

    struct addition addition = {.stacks = stacks, .stack = stack, .uses_files = file_call};
    for (uint32_t at = row; at != PROFILE_NONE && at > PROFILE_TABLES;
         at = profile->nodes.items[at].parent)
        add_time(&addition, at);

    uint32_t line = add_functions(&addition, row, innermost);
    const struct named_frame *callee = find_callee(stack->frames, innermost);
    if (stack->in_mpi)
        add_row(&addition, line, ATTRIBUTE_MPI, stack->frames[0].function);
    else if (file_call)
        add_row(&addition, line, ATTRIBUTE_LIBRARY_CALL, file_call);
    else if (stack->frames[0].follows_atomic &&
             stack->frames[0].code == stack->frames[innermost].code)
        add_row(&addition, line, ATTRIBUTE_LIBRARY_CALL, SYSTEM_ATOMIC_NAME);
    else if (callee)
        add_callee(&addition, line, callee);
}
