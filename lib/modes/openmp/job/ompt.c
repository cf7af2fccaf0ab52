#include "modes/openmp/job/ompt.h"

#include "job/process/interposing.h"
#include "modes/openmp/job/config.h"
#include "modes/openmp/job/gomp_starters.h"
#include "modes/openmp/job/lock_waits.h"
#include "modes/openmp/job/runtimes.h"
#include "modes/openmp/job/sites.h"
#include "modes/openmp/job/tail_calls.h"
#include "os/loaded.h"

#include <stdlib.h>

/* The standard fixes these numbers and layouts, and gcc has no header for them. */
enum { ON_PARALLEL_BEGIN = 3, ON_PARALLEL_END = 4, ON_TASK_SCHEDULE = 6, ON_IMPLICIT_TASK = 7 };
enum {
    ON_SYNC_REGION_WAIT = 16,
    SCOPE_BEGIN = 1,
    TASK_IS_INITIAL = 1,
    REGION_IS_LEAGUE = 0x40000000
};
enum { ON_MUTEX_ACQUIRE = 26, ON_MUTEX_ACQUIRED = 27 };
enum { TASK_IS_COMPLETE = 1 };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6, SYNC_REDUCTION = 7 };

union tool_data {
    uint64_t value;
    void *pointer;
};

struct task_frame {
    union tool_data exit_frame, enter_frame;
};

typedef void any_callback(void);
typedef any_callback *look_up_function(const char *name);

struct tool {
    int (*initialize)(look_up_function *look_up, int device, union tool_data *data);
    void (*finalize)(union tool_data *data);
    union tool_data data;
};

/* A task's data says whether it is in a wait. */
enum { TASK_RUNS, TASK_WAITS };

/* A bit for each region that the thread has begun, the innermost lowest: set if it is not ours to
 * end. */
static THREAD_LOCAL uint64_t passed_over;

static bool is_active, has_yielded;

/* LLVM gives the frame of the function that the program called. Its caller's stack pointer
 * follows from that only where a call pushes the return address. */
static struct program_call find_call(const struct task_frame *frame, const void *address) {
    void *const *words = frame ? frame->enter_frame.pointer : NULL;
    uintptr_t distance = (uintptr_t)words - (uintptr_t)__builtin_frame_address(0);
    bool is_on_stack = words && distance < (1 << 16) && distance % sizeof *words == 0;
    if (!CPU_CALLS_PUSH_RETURN || !is_on_stack || words[1] != address)
        return (struct program_call){0};
    return (struct program_call){words, &words[2]};
}

/* clang may start several regions with one call, so only the body tells them apart. */
static const struct site *find_site(const void *address, const void *body) {
    if (!body)
        return site_find(address, CALL_OF_OMPT);

    const struct site *site = site_find(body, CALL_FORK);
    if (UNLIKELY(!SHARED_LOAD(site->starter)))
        site_note_fork(site, address);
    return site;
}

static void on_parallel_begin(union tool_data *task, const struct task_frame *frame,
                              union tool_data *parallel, unsigned threads, int flags,
                              const void *address) {
    (void)task, (void)threads;
    const void *body = tail_calls_body;
    tail_calls_body = NULL;

    parallel->pointer = NULL;
    passed_over = passed_over << 1 | team_self.is_in_wrapper;
    if (team_self.is_in_wrapper)
        return;

    bool is_wanted = (SHARED_LOAD(team_channels) || config_start_if_asked()) && address &&
                     !(flags & REGION_IS_LEAGUE) && !team_self.since_ticks && !team_self.untimed;
    struct region *region = team_begin(is_wanted ? find_site(address, body) : NULL);
    if (region) {
        gomp_starters_keep_up(region);
        team_set_start(region->team, find_call(frame, address));
        parallel->pointer = region->team;
    }
}

static void on_parallel_end(union tool_data *parallel, union tool_data *task, int flags,
                            const void *address) {
    (void)parallel, (void)task, (void)flags, (void)address;
    bool is_ours = !(passed_over & 1);
    passed_over >>= 1;
    if (is_ours)
        team_end();
}

static void on_implicit_task(int endpoint, union tool_data *parallel, union tool_data *task,
                             unsigned threads, unsigned number, int flags) {
    if (endpoint != SCOPE_BEGIN || flags & TASK_IS_INITIAL)
        return;

    task->value = TASK_RUNS;
    if (number > 0) {
        /* Until it joins, the worker is in a region that is not timed. */
        team_self = (struct team_self){.untimed = 1};
        SHARED_STORE(team_member.is_idle, false);
        SHARED_STORE(team_member.team, NULL);
    }

    if (parallel && parallel->pointer && threads > 1) {
        team_self.hears_from_ompt = true;
        team_join(parallel->pointer, number, threads);
    }
}

HOT_INLINE bool is_in_timed_team(void) {
    return team_self.slot && team_self.hears_from_ompt && !team_self.untimed;
}

/* The end of a region's last barrier has no `parallel`. A worker hears of it only as the next
 * region begins, so the starter's own end of the region stands for it. */
static void on_wait(int kind, int endpoint, union tool_data *parallel, union tool_data *task,
                    const void *address) {
    if (!is_in_timed_team() || kind == SYNC_REDUCTION || (endpoint != SCOPE_BEGIN && !parallel))
        return;

    if (task)
        task->value = endpoint == SCOPE_BEGIN ? TASK_WAITS : TASK_RUNS;
    if (team_self.since_ticks)
        team_pause();
    if (endpoint == SCOPE_BEGIN)
        return;

    if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP)
        team_resume();
    else
        team_pass_barrier(address);
}

static void on_task_schedule(union tool_data *prior, int status, union tool_data *next) {
    (void)prior;
    if (!next || !is_in_timed_team())
        return;

    team_self.tasks += status == TASK_IS_COMPLETE;

    bool is_working = team_self.since_ticks, will_work = next->value != TASK_WAITS;
    if (will_work && !is_working)
        team_resume_for_task();
    else if (is_working && !will_work)
        team_pause();
}

static void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t lock,
                             const void *address) {
    (void)kind, (void)hint, (void)implementation, (void)lock;
    if (is_in_timed_team() && !(team_self.since_ticks && lock_wait_begin(address)))
        lock_wait_drop();
}

static void on_mutex_acquired(int kind, uint64_t lock, const void *address) {
    (void)kind, (void)lock;
    if (is_in_timed_team())
        lock_wait_end(address);
}

static int initialize(look_up_function *look_up, int device, union tool_data *data) {
    (void)device, (void)data;
    int (*set)(int, any_callback *) = (int (*)(int, any_callback *))look_up("ompt_set_callback");
    if (!set)
        return 0;

    set(ON_PARALLEL_BEGIN, (any_callback *)on_parallel_begin);
    set(ON_PARALLEL_END, (any_callback *)on_parallel_end);
    set(ON_IMPLICIT_TASK, (any_callback *)on_implicit_task);
    set(ON_SYNC_REGION_WAIT, (any_callback *)on_wait);
    set(ON_TASK_SCHEDULE, (any_callback *)on_task_schedule);
    set(ON_MUTEX_ACQUIRE, (any_callback *)on_mutex_acquire);
    set(ON_MUTEX_ACQUIRED, (any_callback *)on_mutex_acquired);
    SHARED_STORE(is_active, true);
    return 1;
}

static void finalize(union tool_data *data) { (void)data; }

typedef struct tool *start_function(unsigned version, const char *runtime_name);

/* A runtime has a function of that name too, which only asks the objects after it. */
static start_function *next_tool(void) {
    struct dl_phdr_info holder;
    const void *after = &is_active;
    while ((after = loaded_next_symbol("ompt_start_tool", after)) &&
           loaded_find_holder(after, &holder) && is_openmp_runtime(&holder))
        continue;
    return (start_function *)after;
}

/* The runtime would go on to these, the second of which is ThreadSanitizer's Archer. */
static bool runtime_will_load_tool(void) {
    struct dl_phdr_info sanitizer;
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    return (libraries && *libraries) || loaded_find_definer("__tsan_init", &sanitizer);
}

/* A runtime serves one tool, so any other that wants it goes first. */
INTERPOSED start_function ompt_start_tool;
struct tool *ompt_start_tool(unsigned version, const char *runtime_name) {
    static struct tool ours = {initialize, finalize, {0}};
    start_function *next = next_tool();
    struct tool *other = next ? next(version, runtime_name) : NULL;

    if (other || runtime_will_load_tool()) {
        SHARED_STORE(has_yielded, true);
        return other;
    }

    return config_may_want_openmp() ? &ours : NULL;
}

const char *ompt_reason_for_silence(void) {
    struct dl_phdr_info first;
    if (SHARED_LOAD(is_active) || !loaded_find_definer(FORK_FUNCTION, &first) ||
        !loaded_any_imports(FORK_FUNCTION))
        return NULL;

    const char *setting = getenv("OMP_TOOL");
    if (setting && strcasecmp(setting, "disabled") == 0)
        return "OMP_TOOL is set to disabled";

    bool another_is_first = loaded_find_definer("ompt_start_tool", &first) &&
                            !is_openmp_runtime(&first) &&
                            !loaded_segment(&first, PT_LOAD, &is_active);
    return another_is_first || SHARED_LOAD(has_yielded) ? "another tool has OMPT" : NULL;
}
