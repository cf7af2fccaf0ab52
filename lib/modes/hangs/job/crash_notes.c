#include "modes/hangs/job/crash_notes.h"

#include "base/clock.h"
#include "job/core/ending.h"
#include "job/core/modules.h"
#include "job/core/thread.h"
#include "job/session/rescue.h"
#include "journal/code.h"
#include "modes/hangs/crash_records.h"
#include "modes/hangs/job/crash_memory.h"
#include "os/loaded.h"
#include "os/tasks.h"
#include "profile/packed.h"

#include <poll.h>

enum { TEXT_BYTES = 300, THROW_DEPTH = 8, FACT_DEPTH = 16 };

#define CXX_TYPE_SYMBOL "__cxa_current_exception_type"
#define DEATH_CALLBACK_SYMBOL "__sanitizer_set_death_callback"

static const struct ranktap_host *host;
static struct vitals *vitals;
static pid_t launcher;
static const void *(*cxx_exception_type)(void);
static THREAD_LOCAL bool is_mpi_thread;

/* Kept for the profile, in case the process goes on to a normal end. */
static struct {
    bool happened;
    char text[TEXT_BYTES + 1];
    uint32_t depth;
    uint64_t codes[FACT_DEPTH];
} exception;

void crash_notes_thread_created(bool belongs_to_mpi) { is_mpi_thread = belongs_to_mpi; }

void crash_notes_asked_to_stop(int number) {
    if (!vitals)
        return;

    SHARED_STORE(vitals->stop_signal, (uint32_t)number);
    SHARED_STORE(vitals->stop_wall_ns, clock_wall_ns());
}

/* Whoever read the program's output has gone, as a launcher or `head` does. */
static bool output_is_broken(void) {
    struct pollfd streams[] = {{.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
    return poll(streams, COUNT_OF(streams), 0) > 0 &&
           (streams[0].revents | streams[1].revents) & (POLLERR | POLLHUP);
}

static unsigned flags_of(const struct ending *ending) {
    const struct ranktap_thread *lead = ACQUIRE(thread_lead);
    unsigned flags = 0;

    if (ending->sender)
        flags |= NOTED_FROM_OUTSIDE;
    if (ending->signal_code > 0 && ending->signal_code != SI_KERNEL)
        flags |= NOTED_AT_ADDRESS;
    if (ending->stack_overflow)
        flags |= NOTED_OVERFLOW;
    if (ending->number == SIGFPE && ending->signal_code == FPE_INTDIV)
        flags |= NOTED_DIVISION;
    if (ending->stop_is_blocked)
        flags |= NOTED_STOP_BLOCKED;

    if (is_mpi_thread)
        flags |= NOTED_ON_MPI_THREAD;
    else if (thread_id() != getpid() && (!lead || thread_id() != SHARED_LOAD(lead->id)))
        flags |= NOTED_ON_WORKER;
    if (runtime.size > 1 && getppid() != launcher)
        flags |= NOTED_ORPHAN;
    if (ending->kind == ENDING_SIGNAL && ending->number == SIGPIPE && output_is_broken())
        flags |= NOTED_ORPHAN;
    return flags;
}

/* Only where the C++ runtime has called abort. Its variables for this thread then exist, so asking
 * it allocates nothing. */
static uint64_t thrown_type(const struct ending *ending) {
    if (ending->kind != ENDING_SIGNAL || ending->number != SIGABRT || !cxx_exception_type)
        return 0;

    uint32_t runtime_module = JOURNAL_CODE_MODULE(modules_code((uintptr_t)cxx_exception_type));
    for (uint32_t i = 0; runtime_module && i < ending->stack->count && i < THROW_DEPTH; i++) {
        uint64_t code = ending->stack->frames[i].code;
        if (JOURNAL_CODE_MODULE(code) == runtime_module && *modules_path(code))
            return modules_code((uintptr_t)cxx_exception_type());
    }

    return 0;
}

static void keep_exception(const struct ending *ending) {
    exception.depth = ending->stack->count < FACT_DEPTH ? ending->stack->count : FACT_DEPTH;
    for (uint32_t i = 0; i < exception.depth; i++)
        exception.codes[i] = ending->stack->frames[i].code;
    PUBLISH(exception.happened, true);
}

static void note_ending(const struct ending *ending) {
    static const enum noted_kind kinds[] = {[ENDING_SIGNAL] = NOTED_SIGNAL,
                                            [ENDING_ABORT] = NOTED_ABORT,
                                            [ENDING_EXIT] = NOTED_EXIT,
                                            [ENDING_EXCEPTION] = NOTED_EXCEPTION};
    static char room[3 * TEXT_BYTES + 24 * (SCRIPT_STACK_LIMIT + 16)];
    struct text row = {room, 0, sizeof room, false};
    uint64_t type = thrown_type(ending);
    if (!runtime.journal.path[0])
        return;

    memcpy(exception.text, ending->text, strnlen(ending->text, TEXT_BYTES));
    if (ending->kind == ENDING_EXCEPTION)
        keep_exception(ending);

    packed_row(&row, NOTE_ENDING);
    packed_integer(&row, kinds[ending->kind]);
    packed_integer(&row, (uint32_t)ending->number);
    packed_integer(&row, ending->wall_ns);
    packed_integer(&row, ending->address);
    packed_integer(&row, flags_of(ending));
    packed_string(&row, exception.text);
    packed_integer(&row, type);
    modules_note_last(type);

    packed_integer(&row, ending->stack->count);
    for (uint32_t i = 0; i < ending->stack->count; i++) {
        packed_integer(&row, ending->stack->frames[i].code);
        modules_note_last(ending->stack->frames[i].code);
    }

    journal_add_last_note(&runtime.journal, text_string(&row));
}

/* A sanitizer ends the process by a raw system call, with a status of 1 unless it is told another.
 */
static void on_sanitizer_death(void) {
    if (!ending_is_watched() || !SHARED_LOAD(runtime.mpi_is_live))
        return;

    ending_by_call(ENDING_EXIT, 1);
    rescue_silently(JOURNAL_EXITED);
}

/* It has room for one callback. Only where it is a library can the program's use of that be seen.
 */
static void watch_sanitizer(void) {
    struct dl_phdr_info sanitizer;
    if (!loaded_find_definer(DEATH_CALLBACK_SYMBOL, &sanitizer) ||
        !has_prefix(basename(sanitizer.dlpi_name), "libasan") ||
        loaded_any_imports(DEATH_CALLBACK_SYMBOL))
        return;

    void (*set_callback)(void (*)(void)) = loaded_symbol(&sanitizer, DEATH_CALLBACK_SYMBOL);
    set_callback(on_sanitizer_death);
}

void crash_notes_open(const struct ranktap_host *given) {
    static const struct ending_watcher watcher = {note_ending, crash_notes_asked_to_stop};
    struct dl_phdr_info cxx_runtime;

    host = given;
    if (vitals || !runtime.saves_journal ||
        !(vitals = journal_add_data(&runtime.journal, DATA_VITALS, sizeof *vitals)))
        return;

    if (loaded_find_definer(CXX_TYPE_SYMBOL, &cxx_runtime))
        cxx_exception_type = (const void *(*)(void))loaded_symbol(&cxx_runtime, CXX_TYPE_SYMBOL);

    launcher = getppid();
    crash_memory_open(vitals);
    rescue_note_waking_in(&vitals->awake_wall_ns);
    ending_watch(&watcher);
    watch_sanitizer();
}

uint64_t crash_notes_tick(void) {
    static bool has_ticked;
    if (!vitals)
        return UINT64_MAX;

    /* The first tick comes just before the run, and the last just after it. */
    SHARED_STORE(vitals->beats, runtime.in_run || !has_ticked);
    has_ticked = true;
    return crash_memory_read(vitals);
}

void crash_notes_flush(struct ranktap_channel *channel) {
    struct text fact = {0}, module = {0};
    if (!ACQUIRE(exception.happened))
        return;

    text_add_printable(&fact, exception.text);
    text_add_char(&fact, '\n');
    for (uint32_t i = 0; i < exception.depth; i++) {
        text_truncate(&module, 0);
        modules_add_name(&module, exception.codes[i]);
        code_add_frames(&fact, module.length ? module.bytes : NULL, exception.codes[i]);
    }

    host->fact(channel, FACT_EXCEPTION, text_string(&fact));
    text_free(&module);
    text_free(&fact);
}
