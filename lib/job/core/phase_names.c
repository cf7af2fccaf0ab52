#include "job/core/phase_names.h"

#include "job/core/runtime.h"

enum {
    NAMES_OF_A_KIND = 2000,
    NUMBERED_NAMES = 32, /* That differ only in their numbers. */
    SLOTS = 2 * PHASE_LIMIT,
    POOL_BYTES = 2 << 20,
    POOL_RESERVE_BYTES = 4096, /* So that each kind's "(other names)" always fits. */
};

struct phase {
    const struct phase_kind *kind;
    const char *given; /* The name as the framework has it. */
    uint32_t length;
    uint32_t numbered; /* For a name such as "step #": how many of its like have their own phase. */
    struct tree_label label;
};

/* A phase is complete before its slot is filled. There is no malloc, since a program may mark a
 * range in a signal handler. */
static struct {
    pthread_mutex_t lock;
    uint32_t count, pool_used;
    uint16_t slots[SLOTS];
    struct phase phases[PHASE_LIMIT];
    char pool[POOL_BYTES];
} known; /* All zero, the mutex too, so that it takes no room in the file. */

bool phase_is_known(uint64_t number) { return number < PHASE_LIMIT && known.phases[number].kind; }

const struct tree_label *phase_label(uint32_t phase) { return &known.phases[phase].label; }

/* A word at a time, since this runs for every kernel. */
HOT_INLINE uint32_t first_slot(const char *name, size_t length) {
    uint64_t hash = length, word = 0;
    if (length < sizeof word) {
        for (size_t i = 0; i < length; i++)
            word = word << 8 | (unsigned char)name[i];
    } else {
        for (size_t i = 0; i + sizeof word < length; i += sizeof word) {
            memcpy(&word, name + i, sizeof word);
            hash = (hash ^ hash >> 32 ^ word) * HASH_MULTIPLIER;
        }
        memcpy(&word, name + length - sizeof word, sizeof word);
    }

    return (uint32_t)((hash ^ hash >> 32 ^ word) * HASH_MULTIPLIER >> 49) % SLOTS;
}

/* Gives the name's phase, or PHASE_NONE and in `*slot` the place for it. */
HOT_INLINE uint32_t find(const struct phase_kind *kind, const char *name, size_t length,
                         uint32_t *slot) {
    for (*slot = first_slot(name, length);; *slot = (*slot + 1) % SLOTS) {
        uint32_t number = ACQUIRE(known.slots[*slot]);
        const struct phase *phase = &known.phases[number];
        if (number == PHASE_NONE || (phase->kind == kind && phase->length == length &&
                                     memcmp(phase->given, name, length) == 0))
            return number;
    }
}

/* A program's ThreadSanitizer would see a memcpy, but not how it is published. */
static const char *keep_text(const char *text, size_t length) {
    char *copy = known.pool + known.pool_used;
    for (size_t i = 0; i < length; i++)
        SHARED_STORE(copy[i], text[i]);

    known.pool_used += (uint32_t)length + 1;
    return copy;
}

static uint32_t add(struct phase_kind *kind, const char *name, size_t length) {
    struct phase *phase = &known.phases[++known.count];
    const char *given = keep_text(name, length);
    *phase = (struct phase){.kind = kind,
                            .given = given,
                            .length = (uint32_t)length,
                            .label = {given, kind->attribute, JOURNAL_REGION, 0}};
    kind->names++;
    return known.count;
}

static void make_readable(struct phase *phase) {
    static char name[PHASE_NAME_BYTES];
    memcpy(name, phase->given, phase->length + 1);

    phase->kind->make_readable(name);
    if (strcmp(name, phase->given) != 0)
        phase->label.name = keep_text(name, strlen(name));
}

/* The rest need the lock. PHASE_NONE if there is no room. */
static uint32_t find_or_add(struct phase_kind *kind, const char *name, size_t length) {
    uint32_t slot, number = find(kind, name, length, &slot);
    if (number != PHASE_NONE)
        return number;
    if (kind->names >= NAMES_OF_A_KIND || known.count + 1 >= PHASE_LIMIT ||
        known.pool_used + 2 * PHASE_NAME_BYTES > POOL_BYTES - POOL_RESERVE_BYTES)
        return PHASE_NONE;

    number = add(kind, name, length);
    if (kind->make_readable)
        make_readable(&known.phases[number]);
    PUBLISH(known.slots[slot], (uint16_t)number);
    return number;
}

/* Writes the name with a '#' for each number. Returns its length, or 0 if it has no number. */
static size_t hide_numbers(char *pattern, const char *name, size_t length) {
    size_t written = 0;
    bool has_number = false, in_number = false;

    for (size_t i = 0; i < length; i++) {
        bool is_digit = name[i] >= '0' && name[i] <= '9';
        if (!is_digit)
            pattern[written++] = name[i];
        else if (!in_number)
            pattern[written++] = '#';

        in_number = is_digit;
        has_number |= is_digit;
    }
    return has_number ? written : 0;
}

static uint32_t choose_phase(struct phase_kind *kind, const char *name, size_t length) {
    static const char others[] = "(other names)";
    static char pattern[PHASE_NAME_BYTES];

    /* Another thread may have added it meanwhile. */
    uint32_t slot, number = find(kind, name, length, &slot);
    if (number != PHASE_NONE)
        return number;

    size_t pattern_length = hide_numbers(pattern, name, length);
    uint32_t shared = pattern_length ? find_or_add(kind, pattern, pattern_length) : PHASE_NONE;
    if (shared != PHASE_NONE && known.phases[shared].numbered == NUMBERED_NAMES)
        return shared;
    if (shared != PHASE_NONE)
        known.phases[shared].numbered++;

    number = find_or_add(kind, name, length);
    if (number != PHASE_NONE)
        return number;

    if (kind->others == PHASE_NONE && known.count + 1 < PHASE_LIMIT)
        kind->others = add(kind, others, sizeof others - 1);
    return kind->others;
}

OUT_OF_LINE static uint32_t name_slowly(struct phase_kind *kind, const char *name, size_t length) {
    if (runtime.forked || busy_now())
        return PHASE_NONE;

    int saved_errno = errno;
    uintptr_t outer_work = busy_begin();
    pthread_mutex_lock(&known.lock);

    uint32_t number = choose_phase(kind, name, length);

    pthread_mutex_unlock(&known.lock);
    busy_end(outer_work);
    errno = saved_errno;
    return number;
}

uint32_t phase_named(struct phase_kind *kind, const char *name) {
    name = name ? name : "";
    size_t length = strnlen(name, PHASE_NAME_BYTES - 1);

    uint32_t slot, number = find(kind, name, length, &slot);
    return LIKELY(number != PHASE_NONE) ? number : name_slowly(kind, name, length);
}
