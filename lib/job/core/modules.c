#include "job/core/modules.h"

#include "base/digits.h"
#include "job/core/runtime.h"
#include "job/core/scripts.h"
#include "job/process/fatal_signals.h"
#include "job/process/interposing.h"
#include "os/object_at.h"
#include "os/program_file.h"
#include "profile/packed.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MODULE_LIMIT = JOURNAL_SCRIPT_MODULE, PATH_BYTES = 1024, BUILD_ID_BYTES = 32 };

struct build_id {
    uint8_t length, bytes[BUILD_ID_BYTES];
};

/* A handler fills one and then sets `ready`. Two threads may add the same module; no harm. */
static struct module {
    uintptr_t bias, start, end;
    bool ready, noted, noted_last, came_with_program, owns_addresses, is_binding, is_ranktap;
    struct build_id id;
    char path[PATH_BYTES];
} modules[MODULE_LIMIT + 1];      /* The last is that of scripts, and stays empty. */
static uint32_t module_count = 1; /* Module 0 is for codes that are no addresses. */

static uintptr_t first_biases[256];
static size_t first_count;

extern const bool dlclose_wrapper_exists __attribute__((weak, visibility("hidden")));

static bool hears_of_closing(void) {
    return &dlclose_wrapper_exists && fatal_signals_wrappers_in_force();
}

static int remember_bias(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    first_biases[first_count++] = object->dlpi_addr;
    return first_count == COUNT_OF(first_biases);
}

__attribute__((constructor)) static void list_first_modules(void) {
    dl_iterate_phdr(remember_bias, NULL);
}

bool modules_names_fortran_binding(const char *path) {
    static const char *const prefixes[] = {"libmpichfort", "libmpifort", "libmpi_mpifh",
                                           "libmpi_usempi"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (has_prefix(basename(path), prefixes[i]))
            return true;
    }

    return false;
}

static void search_notes(const char *at, const ElfW(Phdr) * segment, struct build_id *id) {
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (const char *end = at + segment->p_memsz; at + sizeof(ElfW(Nhdr)) <= end;) {
        const ElfW(Nhdr) *note = (const void *)at;
        const char *content = at + ((sizeof *note + note->n_namesz + mask) & ~mask);
        at = content + ((note->n_descsz + mask) & ~mask);

        if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0 && note->n_descsz <= BUILD_ID_BYTES) {
            id->length = (uint8_t)note->n_descsz;
            memcpy(id->bytes, content, id->length);
        }
    }
}

/* The object's program headers. `*count` is 0 if they cannot be found. */
static const ElfW(Phdr) * segments_of(const struct loaded_object *object, size_t *count) {
    if (!*object->map->l_name) {
        *count = getauxval(AT_PHNUM);
        return (const void *)getauxval(AT_PHDR);
    }

    const ElfW(Ehdr) *header = object->start;
    bool are_in_first_page = memcmp(header, ELFMAG, SELFMAG) == 0 &&
                             header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= 4096;
    *count = are_in_first_page ? header->e_phnum : 0;
    return (const void *)((const char *)header + header->e_phoff);
}

static struct build_id read_build_id(const struct loaded_object *object) {
    struct build_id id = {0};
    size_t count;
    const ElfW(Phdr) *segments = segments_of(object, &count);

    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type == PT_NOTE)
            search_notes((const char *)(object->map->l_addr + segments[i].p_vaddr), &segments[i],
                         &id);
    }

    return id;
}

/* The address just after the object's code, or 0. */
static uintptr_t end_of_code(const struct loaded_object *object) {
    uintptr_t end = 0;
    size_t count;
    const ElfW(Phdr) *segments = segments_of(object, &count);

    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_X)
            end = object->map->l_addr + segments[i].p_vaddr + segments[i].p_memsz;
    }

    return end;
}

static bool is_same(const struct module *module, const struct loaded_object *object) {
    if (!ACQUIRE(module->ready) ||
        (SHARED_LOAD(module->owns_addresses) && module->bias != object->map->l_addr) ||
        strncmp(module->path, object->map->l_name, PATH_BYTES - 1) != 0)
        return false;

    struct build_id id = module->came_with_program ? module->id : read_build_id(object);
    return memcmp(&id, &module->id, sizeof id) == 0;
}

static uint32_t find_module(const struct loaded_object *object) {
    uint32_t count = SHARED_LOAD(module_count);
    for (uint32_t i = 1; i < count && i < MODULE_LIMIT; i++) {
        if (is_same(&modules[i], object))
            return i;
    }

    if (count >= MODULE_LIMIT ||
        (count = __atomic_fetch_add(&module_count, 1, __ATOMIC_RELAXED)) >= MODULE_LIMIT)
        return 0;

    struct module *module = &modules[count];
    module->bias = object->map->l_addr;
    module->start = (uintptr_t)object->start;
    module->end = end_of_code(object);
    module->id = read_build_id(object);
    memcpy(module->path, object->map->l_name, strnlen(object->map->l_name, PATH_BYTES - 1));
    module->is_ranktap = has_prefix(basename(module->path), "libranktap.so");
    module->is_binding = modules_names_fortran_binding(module->path);

    for (size_t i = 0; i < first_count; i++)
        module->came_with_program |= first_biases[i] == module->bias;
    module->owns_addresses = module->came_with_program || (hears_of_closing() && module->end);

    PUBLISH(module->ready, true);
    return count;
}

uint64_t modules_code(uintptr_t address) {
    struct loaded_object object;
    uint32_t module = object_at(address, &object) ? find_module(&object) : 0;
    return module ? JOURNAL_CODE(module, address - object.map->l_addr) : JOURNAL_CODE_UNKNOWN;
}

bool modules_came_with_program(uint64_t code) {
    return modules[JOURNAL_CODE_MODULE(code)].came_with_program;
}

bool modules_owns_addresses(uint64_t code) {
    return SHARED_LOAD(modules[JOURNAL_CODE_MODULE(code)].owns_addresses);
}

/* Nothing that another thread has put there is replaced. Before Linux 4.17 the start is a hint. */
static void reserve_addresses(const struct module *module) {
    size_t bytes = module->end - module->start;
    void *reserved = mmap((void *)module->start, bytes, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (reserved != MAP_FAILED && (uintptr_t)reserved != module->start)
        munmap(reserved, bytes);
}

/* A library that is loaded again owns nothing, so each is reserved only once. */
void modules_notice_closing(void) {
    struct loaded_object object;
    for (uint32_t i = 1; i < SHARED_LOAD(module_count) && i < MODULE_LIMIT; i++) {
        struct module *module = &modules[i];
        if (!ACQUIRE(module->ready) || module->came_with_program ||
            !SHARED_LOAD(module->owns_addresses) || object_at(module->start, &object))
            continue;

        reserve_addresses(module);
        SHARED_STORE(module->owns_addresses, false);
    }
}

bool modules_is_ranktap(uint64_t code) { return modules[JOURNAL_CODE_MODULE(code)].is_ranktap; }

bool modules_is_forwarding(uint64_t code) {
    const struct module *module = &modules[JOURNAL_CODE_MODULE(code)];
    return module->is_ranktap && interposing_forwards_at(module->bias + JOURNAL_CODE_OFFSET(code));
}

bool modules_is_fortran_binding(uint64_t code) {
    return modules[JOURNAL_CODE_MODULE(code)].is_binding;
}

const char *modules_path(uint64_t code) { return modules[JOURNAL_CODE_MODULE(code)].path; }

static void add_build_id(struct text *text, const struct module *module) {
    static const char hex[] = "0123456789abcdef";
    for (size_t i = 0; i < module->id.length; i++) {
        text_add_char(text, hex[module->id.bytes[i] >> 4]);
        text_add_char(text, hex[module->id.bytes[i] & 15]);
    }
}

static const char *path_of(const struct module *module, char resolved[PATH_MAX]) {
    if (realpath(*module->path ? module->path : program_file_link(), resolved))
        return resolved;
    return *module->path ? module->path : program_invocation_name;
}

void modules_add_name(struct text *text, uint64_t code) {
    char resolved[PATH_MAX];
    if (JOURNAL_CODE_MODULE(code) == JOURNAL_SCRIPT_MODULE)
        scripts_add_name(text, code);
    if (JOURNAL_CODE_MODULE(code) >= MODULE_LIMIT ||
        !ACQUIRE(modules[JOURNAL_CODE_MODULE(code)].ready))
        return;

    add_build_id(text, &modules[JOURNAL_CODE_MODULE(code)]);
    text_add_char(text, ' ');
    text_add(text, path_of(&modules[JOURNAL_CODE_MODULE(code)], resolved));
}

/* Fixed buffers, because the sampler's thread and signal handlers do without malloc. */
struct note_room {
    char row[4 * PATH_MAX], id[4 * BUILD_ID_BYTES], path[PATH_MAX];
};

static const char *write_note(struct note_room *room, uint32_t number, const char *path) {
    struct text row = {room->row, 0, sizeof room->row, false};
    struct text id = {room->id, 0, sizeof room->id, false};

    *room->id = '\0';
    add_build_id(&id, &modules[number]);
    packed_row(&row, "module");
    packed_integer(&row, number);
    packed_string(&row, text_string(&id));
    packed_string(&row, strlen(path) < PATH_MAX ? path : "");
    return text_string(&row);
}

void modules_note(uint64_t code) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct note_room room;
    uint32_t number = JOURNAL_CODE_MODULE(code);
    struct module *module = &modules[number];

    if (number == JOURNAL_SCRIPT_MODULE)
        scripts_note(code);
    if (!ACQUIRE(module->ready) || __atomic_exchange_n(&module->noted, true, __ATOMIC_RELAXED))
        return;

    pthread_mutex_lock(&lock);
    journal_add_note(&runtime.journal, NULL, write_note(&room, number, path_of(module, room.path)));
    pthread_mutex_unlock(&lock);
}

/* Like path_of, which is not safe in a signal handler. */
static const char *ask_kernel_for_path(const struct module *module, char resolved[PATH_MAX]) {
    const char *given = *module->path ? module->path : program_file_link();
    int file = open(given, O_PATH | O_CLOEXEC);
    if (file < 0)
        return *module->path ? module->path : program_invocation_name;

    char link[64], digits[DIGITS_LIMIT + 1] = "";
    stpcpy(stpcpy(link, "/proc/thread-self/fd/"),
           digits_write(digits + DIGITS_LIMIT, (uint64_t)file));
    ssize_t length = readlink(link, resolved, PATH_MAX - 1);
    close(file);
    if (length <= 0)
        return given;

    resolved[length] = '\0';
    return resolved;
}

/* Another thread may be halfway through modules_note, so its mark is not trusted. */
void modules_note_last(uint64_t code) {
    static struct note_room room;
    uint32_t number = JOURNAL_CODE_MODULE(code);
    struct module *module = &modules[number];

    if (number == JOURNAL_SCRIPT_MODULE)
        scripts_note_last(code);
    if (!ACQUIRE(module->ready) || module->noted_last)
        return;

    module->noted_last = true;
    journal_add_last_note(&runtime.journal,
                          write_note(&room, number, ask_kernel_for_path(module, room.path)));
}
