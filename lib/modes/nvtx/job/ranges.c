#include "modes/nvtx/job/ranges.h"

#include <wchar.h>

/* NVTX's numbers and types, which have not changed since its version 2. */
enum { TABLE_OF_CALLBACKS = 1, MODULE_CORE = 1, MODULE_DOMAINS = 5 };
enum { MESSAGE_ASCII = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };
enum { DEPTH_UNKNOWN = -2 }; /* What a push or a pop returns with no tool. */

struct callbacks_table {
    size_t bytes;
    int (*get_functions)(int module, void ****functions, unsigned *count);
};

struct attributes {
    uint16_t version, bytes;
    uint32_t category_and_color[3], payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

struct phase_source nvtx_source = {.option = "profile.nvtx"};
THREAD_LOCAL bool nvtx_was_offered;

static struct phase_kind ranges = {.attribute = "nvtx.range"};

/* By hand, because wcstombs follows the program's locale. Returns the end. */
static char *write_utf8(char *at, uint32_t code) {
    static const uint8_t first_bytes[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *at++ = (char)(first_bytes[following] | code >> 6 * following);
    while (following--)
        *at++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return at;
}

static uint32_t wide_phase(const wchar_t *wide) {
    enum { LONGEST_CHARACTER = 4 };
    char name[256], *end = name;
    for (; wide && *wide && end + LONGEST_CHARACTER < name + sizeof name; wide++)
        end = write_utf8(end, (uint32_t)*wide);

    *end = '\0';
    return phase_named(&ranges, name);
}

static uint32_t phase_of(int message_type, const void *message) {
    if (message_type == MESSAGE_WIDE)
        return wide_phase(message);
    if (message_type == MESSAGE_REGISTERED)
        return phase_is_known((uintptr_t)message) ? (uint32_t)(uintptr_t)message : PHASE_NONE;
    return phase_named(&ranges, message_type == MESSAGE_ASCII ? message : "");
}

/* A registered string's handle is its phase. */
static uintptr_t register_ascii(uintptr_t domain, const char *name) {
    (void)domain;
    return phase_named(&ranges, name);
}

static uintptr_t register_wide(uintptr_t domain, const wchar_t *name) {
    (void)domain;
    return wide_phase(name);
}

/* Each domain has a stack of ranges, and its handle only has to tell that from the others. */
static uintptr_t create_ascii_domain(const char *name) {
    return hash_string(0, name ? name : "") | 1;
}

static uintptr_t create_wide_domain(const wchar_t *name) {
    uint64_t hash = 0;
    for (; name && *name; name++)
        hash = (hash + (uint32_t)*name) * HASH_MULTIPLIER;
    return hash | 1;
}

static uintptr_t stack_of(uintptr_t domain) { return domain ? domain : (uintptr_t)&ranges; }

static int push(uintptr_t domain, int message_type, const void *message) {
    if (phases_are_wanted(&nvtx_source))
        phases_begin(phase_of(message_type, message), stack_of(domain));
    return DEPTH_UNKNOWN;
}

static bool has_message(const struct attributes *attributes) {
    return attributes && attributes->bytes >= sizeof *attributes;
}

static int push_in_domain(uintptr_t domain, const struct attributes *attributes) {
    if (!has_message(attributes))
        return push(domain, MESSAGE_ASCII, "");
    return push(domain, attributes->message_type, attributes->message);
}

static int pop_in_domain(uintptr_t domain) {
    phases_end_in(stack_of(domain));
    return DEPTH_UNKNOWN;
}

static int push_ascii(const char *name) { return push(0, MESSAGE_ASCII, name); }
static int push_wide(const wchar_t *name) { return push(0, MESSAGE_WIDE, name); }
static int push_described(const struct attributes *attributes) {
    return push_in_domain(0, attributes);
}
static int pop(void) { return pop_in_domain(0); }

static uint64_t start(int message_type, const void *message) {
    static uint64_t latest_id;
    if (!phases_are_wanted(&nvtx_source))
        return 0;

    uint64_t id = __atomic_add_fetch(&latest_id, 1, __ATOMIC_RELAXED);
    phases_begin_span(phase_of(message_type, message), id);
    return id;
}

static uint64_t start_ascii(const char *name) { return start(MESSAGE_ASCII, name); }
static uint64_t start_wide(const wchar_t *name) { return start(MESSAGE_WIDE, name); }

static uint64_t start_described(const struct attributes *attributes) {
    return has_message(attributes) ? start(attributes->message_type, attributes->message)
                                   : start_ascii("");
}

static uint64_t start_in_domain(uintptr_t domain, const struct attributes *attributes) {
    (void)domain;
    return start_described(attributes);
}

static void end_in_domain(uintptr_t domain, uint64_t id) {
    (void)domain;
    phases_end_span(id);
}

/* By NVTX's numbers. It makes the functions that are left out do nothing. */
static void *const core_functions[] = {[4] = (void *)start_described, [5] = (void *)start_ascii,
                                       [6] = (void *)start_wide,      [7] = (void *)phases_end_span,
                                       [8] = (void *)push_described,  [9] = (void *)push_ascii,
                                       [10] = (void *)push_wide,      [11] = (void *)pop};

static void *const domain_functions[] = {
    [2] = (void *)start_in_domain,      [3] = (void *)end_in_domain,
    [4] = (void *)push_in_domain,       [5] = (void *)pop_in_domain,
    [10] = (void *)register_ascii,      [11] = (void *)register_wide,
    [12] = (void *)create_ascii_domain, [13] = (void *)create_wide_domain};

static bool fill_module(const struct callbacks_table *table, int module, void *const *ours,
                        size_t count) {
    void ***places;
    unsigned place_count;
    if (!table->get_functions(module, &places, &place_count))
        return false;

    for (size_t i = 0; i < count && i < place_count; i++) {
        if (ours[i] && places[i])
            *places[i] = ours[i];
    }
    return true;
}

bool nvtx_fill_tables(nvtx_export_table *export_table) {
    const struct callbacks_table *table = export_table(TABLE_OF_CALLBACKS);
    if (!table || !fill_module(table, MODULE_CORE, core_functions, COUNT_OF(core_functions)))
        return false;

    fill_module(table, MODULE_DOMAINS, domain_functions, COUNT_OF(domain_functions));
    return true;
}
