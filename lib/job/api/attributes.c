/* cali.h: attributes. An id is a place in a table that only grows, so reading takes no lock. */
#include "job/api/api.h"

#include "base/text.h"
#include "job/core/marks.h"
#include "os/unwind.h"

#include <caliper/cali.h>
#include <inttypes.h>
#include <stdio.h>

enum { ATTRIBUTE_LIMIT = 4096, NESTED_LIMIT = 64, SLOTS = 2 * ATTRIBUTE_LIMIT, LEVEL_SHIFT = 16 };
#define ITERATION_PREFIX "iteration#"

enum role { UNRECORDED, NESTED, GLOBAL, ITERATION, NUMBER };

struct attribute {
    const char *name;
    cali_attr_type type;
    int properties;
    uint8_t role, frame_type;
    uint8_t index; /* Among the nested attributes, or among the numbers. */
};

enum { REGION, LOOP, PHASE, COMM_REGION, BUILT_IN };

static const struct attribute built_in[BUILT_IN] = {
    {ATTRIBUTE_REGION, CALI_TYPE_STRING, CALI_ATTR_NESTED, NESTED, JOURNAL_REGION, REGION},
    {ATTRIBUTE_LOOP, CALI_TYPE_STRING, CALI_ATTR_NESTED, NESTED, JOURNAL_LOOP, LOOP},
    {"phase", CALI_TYPE_STRING, CALI_ATTR_NESTED | CALI_ATTR_LEVEL_4, NESTED, JOURNAL_REGION,
     PHASE},
    {"comm.region", CALI_TYPE_STRING, CALI_ATTR_NESTED | CALI_ATTR_LEVEL_1, NESTED,
     JOURNAL_COMM_REGION, COMM_REGION}};

cali_id_t cali_region_attr_id = REGION, cali_annotation_attr_id = REGION, cali_loop_attr_id = LOOP,
          cali_phase_attr_id = PHASE, cali_comm_region_attr_id = COMM_REGION;

static struct attribute created[ATTRIBUTE_LIMIT]; /* By id, from BUILT_IN. */
static uint32_t attribute_count = BUILT_IN, nested_count = BUILT_IN, number_count;
static uint16_t ids_by_hash[SLOTS]; /* Open addressing; 0 is empty. */
static struct arena names;

/* How many values of each nested attribute are open. Setting one ends the open value, if any. */
static THREAD_LOCAL uint16_t open_values[NESTED_LIMIT];

static const struct attribute *attribute_of(cali_id_t id) {
    if (id < BUILT_IN)
        return &built_in[id];
    return id < ACQUIRE(attribute_count) ? &created[id] : NULL;
}

/* The slot that holds the name's id, or the empty one that would. */
static uint32_t slot_of(const char *name, uint16_t *id) {
    uint32_t slot = hash_string(0, name) % SLOTS;
    while ((*id = ACQUIRE(ids_by_hash[slot])) && strcmp(created[*id].name, name) != 0)
        slot = (slot + 1) % SLOTS;
    return slot;
}

cali_id_t cali_find_attribute(const char *name) {
    if (!name)
        return CALI_INV_ID;

    for (cali_id_t i = 0; i < BUILT_IN; i++) {
        if (strcmp(built_in[i].name, name) == 0)
            return i;
    }

    uint16_t id;
    slot_of(name, &id);
    return id ? id : CALI_INV_ID;
}

static enum role role_of(const char *name, int properties) {
    if (properties & CALI_ATTR_HIDDEN)
        return UNRECORDED;
    if (properties & CALI_ATTR_GLOBAL)
        return GLOBAL;
    if (properties & CALI_ATTR_NESTED)
        return NESTED;
    if (properties & CALI_ATTR_AGGREGATABLE && number_count < NUMBER_LIMIT)
        return NUMBER;

    return has_prefix(name, ITERATION_PREFIX) ? ITERATION : UNRECORDED;
}

static cali_id_t add_attribute(const char *name, cali_attr_type type, int properties) {
    uint16_t id;
    uint32_t slot = slot_of(name, &id);
    if (id) /* Another thread has just added it. */
        return id;

    enum role role = role_of(name, properties);
    if (attribute_count == ATTRIBUTE_LIMIT || (role == NESTED && nested_count == NESTED_LIMIT))
        return CALI_INV_ID;

    name = arena_copy(&names, name);
    if (!name)
        return CALI_INV_ID;

    id = (uint16_t)attribute_count;
    uint8_t index = (uint8_t)(role == NUMBER ? number_count : nested_count);
    created[id] = (struct attribute){name, type, properties, role, JOURNAL_REGION, index};
    nested_count += role == NESTED;
    number_count += role == NUMBER;

    PUBLISH(attribute_count, id + 1);
    PUBLISH(ids_by_hash[slot], id);
    return id;
}

cali_id_t cali_create_attribute(const char *name, cali_attr_type type, int properties) {
    /* Not the runtime's lock: a constructor that makes an attribute could wait for ever for that
     * one, and cannot do without the attribute. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool said;

    cali_id_t id = cali_find_attribute(name);
    if (id != CALI_INV_ID || !name || runtime.forked)
        return id;

    if (unwind_is_in_signal_handler()) { /* Adding one locks and allocates. */
        runtime_skipped_in_handler();
        return CALI_INV_ID;
    }

    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    id = add_attribute(name, type, properties);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;

    if (id == CALI_INV_ID)
        api_not_served(&said, "room for more than 4096 attributes, or 64 nested ones,");
    return id;
}

cali_id_t cali_create_attribute_with_metadata(const char *name, cali_attr_type type, int properties,
                                              int count, const cali_id_t keys[],
                                              const cali_variant_t values[]) {
    (void)count, (void)keys, (void)values;
    return cali_create_attribute(name, type, properties);
}

cali_id_t cali_make_loop_iteration_attribute(const char *loop) {
    char name[256];
    snprintf(name, sizeof name, ITERATION_PREFIX "%.240s", loop ? loop : "");
    return cali_create_attribute(name, CALI_TYPE_INT, CALI_ATTR_ASVALUE);
}

const char *cali_attribute_name(cali_id_t id) {
    return attribute_of(id) ? attribute_of(id)->name : NULL;
}

cali_attr_type cali_attribute_type(cali_id_t id) {
    return attribute_of(id) ? SHARED_LOAD(attribute_of(id)->type) : CALI_TYPE_INV;
}

int cali_attribute_properties(cali_id_t id) {
    return attribute_of(id) ? attribute_of(id)->properties : 0;
}

static enum profile_type format_value(char *text, size_t room, cali_variant_t given) {
    struct guard guard;
    switch (given.type) {
    case CALI_TYPE_STRING:
        given.length = given.length < room ? given.length : room - 1;
        if (given.length)
            memcpy(text, given.value.v_string, given.length);
        text[given.length] = '\0';
        return PROFILE_STRING;

    case CALI_TYPE_BOOL:
        snprintf(text, room, "%s", given.value.v_uint ? "true" : "false");
        return PROFILE_BOOL;

    case CALI_TYPE_DOUBLE:
        guard_enter(&guard);
        snprintf(text, room, "%.15g", given.value.v_double);
        guard_leave(&guard);
        return PROFILE_DOUBLE;

    case CALI_TYPE_INT:
        snprintf(text, room, "%" PRId64, given.value.v_int);
        return PROFILE_INT;

    default:
        snprintf(text, room, "%" PRIu64, given.value.v_uint);
        return PROFILE_UINT;
    }
}

static void begin_frame(const struct attribute *attribute, cali_variant_t value) {
    /* One byte more than a name may have, so that one which is too long is still reported. */
    char name[JOURNAL_NAME_LIMIT + 2];
    format_value(name, sizeof name, value);

    open_values[attribute->index]++;
    uint8_t level = (uint8_t)((attribute->properties & CALI_ATTR_LEVEL_MASK) >> LEVEL_SHIFT);
    marks_begin(&(struct tree_label){name, attribute->name, attribute->frame_type, level});
}

static void set_global(const char *name, cali_variant_t value) {
    char text[32];
    if (value.type == CALI_TYPE_STRING)
        api_set_global(name, PROFILE_STRING, "%.*s", (int)value.length,
                       value.length ? value.value.v_string : "");
    else
        api_set_global(name, format_value(text, sizeof text, value), "%s", text);
}

bool api_find_number(uint64_t id, struct number_place *place) {
    const struct attribute *attribute = attribute_of(id);
    if (!attribute || attribute->role != NUMBER)
        return false;

    int scope = attribute->properties & CALI_ATTR_SCOPE_MASK;
    *place = (struct number_place){attribute->index, scope == CALI_ATTR_SCOPE_PROCESS};
    return true;
}

/* As in Caliper, numbers do not nest: beginning one sets it, and ending it leaves none. */
static void set_number(cali_id_t id, cali_variant_t value) {
    void (*before_change)(void) = SHARED_LOAD(numbers_before_change);
    struct number_place place;
    if (!api_find_number(id, &place))
        return;

    if (before_change && !(cali_attribute_properties(id) & CALI_ATTR_SKIP_EVENTS))
        before_change();
    numbers_set(place, value);
}

void ranktap_begin_value(cali_id_t id, cali_variant_t value) {
    const struct attribute *attribute = attribute_of(id);
    if (!attribute)
        return;

    if (SHARED_LOAD(attribute->type) == CALI_TYPE_INV)
        SHARED_STORE(created[id].type, value.type);

    if (attribute->role == NESTED)
        begin_frame(attribute, value);
    else if (attribute->role == GLOBAL && value.type != CALI_TYPE_INV)
        set_global(attribute->name, value);
    else if (attribute->role == ITERATION)
        ranktap_begin_iteration(value.value.v_int);
    else if (attribute->role == NUMBER)
        set_number(id, value);
}

bool api_attribute_is_open(uint64_t id) {
    const struct attribute *attribute = attribute_of(id);
    return attribute && (attribute->role != NESTED || open_values[attribute->index]);
}

void cali_end(cali_id_t id) {
    const struct attribute *attribute = attribute_of(id);
    if (attribute && attribute->role == ITERATION)
        ranktap_end_iteration();
    if (attribute && attribute->role == NUMBER)
        set_number(id, cali_make_empty_variant());
    if (!attribute || attribute->role != NESTED)
        return;

    if (open_values[attribute->index])
        open_values[attribute->index]--;
    marks_end(NULL, attribute->name);
}

void ranktap_set_value(cali_id_t id, cali_variant_t value) {
    const struct attribute *attribute = attribute_of(id);
    if (attribute && attribute->role == NESTED && open_values[attribute->index])
        cali_end(id);
    ranktap_begin_value(id, value);
}

void cali_begin(cali_id_t id) { ranktap_begin_value(id, cali_make_variant_from_bool(true)); }

void cali_set(cali_id_t id, const void *value, size_t bytes) {
    ranktap_set_value(id, cali_make_variant(cali_attribute_type(id), value, bytes));
}

void cali_begin_byname(const char *name) {
    cali_begin(cali_create_attribute(name, CALI_TYPE_BOOL, CALI_ATTR_DEFAULT));
}

void cali_end_byname(const char *name) { cali_end(cali_find_attribute(name)); }

/* cali_{begin,set}_{int,double,string}, and each one's twin that takes the attribute's name. */
#define TYPED_CALLS(verb, suffix, c_type, attribute_type)                                      \
    void cali_##verb##_##suffix(cali_id_t id, c_type value) {                                  \
        ranktap_##verb##_value(id, cali_make_variant_from_##suffix(value));                    \
    }                                                                                          \
    void cali_##verb##_##suffix##_byname(const char *name, c_type value) {                     \
        cali_##verb##_##suffix(cali_create_attribute(name, attribute_type, CALI_ATTR_DEFAULT), \
                               value);                                                         \
    }

TYPED_CALLS(begin, int, int, CALI_TYPE_INT)
TYPED_CALLS(begin, double, double, CALI_TYPE_DOUBLE)
TYPED_CALLS(begin, string, const char *, CALI_TYPE_STRING)
TYPED_CALLS(set, int, int, CALI_TYPE_INT)
TYPED_CALLS(set, double, double, CALI_TYPE_DOUBLE)
TYPED_CALLS(set, string, const char *, CALI_TYPE_STRING)
