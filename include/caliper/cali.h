/* Annotations, source-compatible with Caliper's. All of them are thread-safe, and cost next to
 * nothing when no config is set. Names are copied, and compared by content. */
#ifndef RANKTAP_CALI_H
#define RANKTAP_CALI_H

#include "cali_definitions.h"
#include "common/cali_variant.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

void cali_begin_region(const char *name);
void cali_end_region(const char *name);
/* comm.stats also reports what each visit to these regions moved. */
void cali_begin_comm_region(const char *name);
void cali_end_comm_region(const char *name);
/* A region of level 4: level=phase shows these alone. */
void cali_begin_phase(const char *name);
void cali_end_phase(const char *name);

/* The run's metadata. */
void cali_set_global_string_byname(const char *name, const char *value);
void cali_set_global_int_byname(const char *name, int value);
void cali_set_global_uint_byname(const char *name, uint64_t value);
void cali_set_global_double_byname(const char *name, double value);

/* Attributes. The values of a CALI_ATTR_NESTED one are regions, and those of a CALI_ATTR_GLOBAL one
 * are metadata. Those of a CALI_ATTR_AGGREGATABLE one are columns, if an option asks for them.
 * Others are accepted and not recorded. A name keeps its first properties. */
cali_id_t cali_create_attribute(const char *name, cali_attr_type type, int properties);
/* The same: the metadata is dropped. */
cali_id_t cali_create_attribute_with_metadata(const char *name, cali_attr_type type, int properties,
                                              int count, const cali_id_t keys[],
                                              const cali_variant_t values[]);
/* Its values are the iterations of the innermost open loop. */
cali_id_t cali_make_loop_iteration_attribute(const char *loop);
/* These give CALI_INV_ID, NULL, CALI_TYPE_INV and 0 for what does not exist. */
cali_id_t cali_find_attribute(const char *name);
const char *cali_attribute_name(cali_id_t attribute);
cali_attr_type cali_attribute_type(cali_id_t attribute);
int cali_attribute_properties(cali_id_t attribute);

extern cali_id_t cali_region_attr_id, cali_annotation_attr_id, cali_loop_attr_id,
    cali_phase_attr_id, cali_comm_region_attr_id;

/* `begin` nests a value, `set` replaces the innermost one, and `end` removes it. */
void cali_begin(cali_id_t attribute);
void cali_begin_int(cali_id_t attribute, int value);
void cali_begin_double(cali_id_t attribute, double value);
void cali_begin_string(cali_id_t attribute, const char *value);
void cali_set(cali_id_t attribute, const void *value, size_t bytes);
void cali_set_int(cali_id_t attribute, int value);
void cali_set_double(cali_id_t attribute, double value);
void cali_set_string(cali_id_t attribute, const char *value);
void cali_end(cali_id_t attribute);

void cali_begin_byname(const char *attribute);
void cali_begin_int_byname(const char *attribute, int value);
void cali_begin_double_byname(const char *attribute, double value);
void cali_begin_string_byname(const char *attribute, const char *value);
void cali_set_int_byname(const char *attribute, int value);
void cali_set_double_byname(const char *attribute, double value);
void cali_set_string_byname(const char *attribute, const char *value);
void cali_end_byname(const char *attribute);

/* Reads the environment's config now; the first annotation or MPI call would. */
void cali_init(void);
int cali_is_initialized(void);
const char *cali_caliper_version(void);
/* Saves what the environment's config has recorded so far. One rank alone may call it. */
void cali_flush(int options);
/* Caliper's variables. Those of scope and logging need nothing; the rest are not served. */
void cali_config_set(const char *key, const char *value);
void cali_config_preset(const char *key, const char *value);

/* Not served: these record and return nothing, and a profiled run says so once for each. */
typedef struct ranktap_configset *cali_configset_t;
typedef int (*cali_entry_proc_fn)(void *context, cali_id_t attribute, cali_variant_t value);
void cali_config_allow_read_env(int allow);
cali_configset_t cali_create_configset(const char *pairs[][2]);
void cali_configset_set(cali_configset_t set, const char *key, const char *value);
void cali_delete_configset(cali_configset_t set);
cali_id_t cali_create_channel(const char *name, int flags, cali_configset_t set);
void cali_delete_channel(cali_id_t channel);
void cali_activate_channel(cali_id_t channel);
void cali_deactivate_channel(cali_id_t channel);
int cali_channel_is_active(cali_id_t channel);
void cali_channel_flush(cali_id_t channel, int options);
void cali_push_snapshot(int scope, int count, const cali_id_t keys[],
                        const cali_variant_t values[]);
void cali_channel_push_snapshot(cali_id_t channel, int scope, int count, const cali_id_t keys[],
                                const cali_variant_t values[]);
size_t cali_channel_pull_snapshot(cali_id_t channel, int scope, size_t room,
                                  unsigned char *snapshot);
void cali_unpack_snapshot(const unsigned char *snapshot, size_t *bytes_read,
                          cali_entry_proc_fn visit, void *context);
cali_variant_t cali_find_first_in_snapshot(const unsigned char *snapshot, cali_id_t attribute,
                                           size_t *bytes_read);
void cali_find_all_in_snapshot(const unsigned char *snapshot, cali_id_t attribute,
                               size_t *bytes_read, cali_entry_proc_fn visit, void *context);
cali_variant_t cali_get(cali_id_t attribute);
cali_variant_t cali_channel_get(cali_id_t channel, cali_id_t attribute);
const char *cali_get_current_region_or(const char *otherwise);

/* What the macros and C++ classes call. An iteration belongs to the innermost open loop. */
void ranktap_end_scope(void); /* Ends the innermost plain region. */
void ranktap_begin_loop(const char *name);
void ranktap_end_loop(void);
void ranktap_begin_iteration(int64_t number);
void ranktap_end_iteration(void);
void ranktap_begin_value(cali_id_t attribute, cali_variant_t value);
void ranktap_set_value(cali_id_t attribute, cali_variant_t value);

/* Has a profiled run say, once, that Caliper's `what` is not served. */
void ranktap_not_served(const char *what);

const char *ranktap_version(void);

/* While the epoch is 0 nothing records, and regions deeper than `watch` are only counted. */
extern const uint32_t *const ranktap_epoch;
extern __thread struct ranktap_idle_regions {
    int32_t depth, watch;
} ranktap_idle __attribute__((tls_model("initial-exec")));

#pragma GCC visibility pop

/* The macros count in line: two calls into a shared library would be most of their cost. Not
 * static, which a program's own inline functions could not call. */
#ifdef __cplusplus
#define RANKTAP_INLINE inline __attribute__((always_inline))
#else
#define RANKTAP_INLINE extern inline __attribute__((gnu_inline, always_inline))
#endif

RANKTAP_INLINE int ranktap_is_idle(void) {
    return !__atomic_load_n(ranktap_epoch, __ATOMIC_RELAXED);
}

RANKTAP_INLINE void ranktap_mark_begin(void (*begin)(const char *), const char *name) {
    if (__builtin_expect(ranktap_is_idle() && ranktap_idle.depth > ranktap_idle.watch, 1))
        ranktap_idle.depth++;
    else
        begin(name);
}

RANKTAP_INLINE void ranktap_mark_end(void (*end)(const char *), const char *name) {
    if (__builtin_expect(ranktap_is_idle(), 1))
        ranktap_idle.depth--;
    else
        end(name);
}

#ifdef __cplusplus
}
#endif

#define CALI_MARK_BEGIN(name) ranktap_mark_begin(cali_begin_region, name)
#define CALI_MARK_END(name) ranktap_mark_end(cali_end_region, name)
#define CALI_MARK_FUNCTION_BEGIN ranktap_mark_begin(cali_begin_region, __func__)
#define CALI_MARK_FUNCTION_END ranktap_mark_end(cali_end_region, __func__)
#define CALI_MARK_COMM_REGION_BEGIN(name) ranktap_mark_begin(cali_begin_comm_region, name)
#define CALI_MARK_COMM_REGION_END(name) ranktap_mark_end(cali_end_comm_region, name)
#define CALI_MARK_PHASE_BEGIN(name) ranktap_mark_begin(cali_begin_phase, name)
#define CALI_MARK_PHASE_END(name) ranktap_mark_end(cali_end_phase, name)
#define CALI_MARK_LOOP_BEGIN(loop, name) ranktap_begin_loop(name)
#define CALI_MARK_LOOP_END(loop) ranktap_end_loop()
#define CALI_MARK_ITERATION_BEGIN(loop, number) ranktap_begin_iteration((int64_t)(number))
#define CALI_MARK_ITERATION_END(loop) ranktap_end_iteration()
/* Not one block, because the statement may declare a variable for the code after it. */
#define CALI_WRAP_STATEMENT(name, ...) \
    CALI_MARK_BEGIN(name);             \
    __VA_ARGS__;                       \
    CALI_MARK_END(name)

#ifdef __cplusplus
#include "Annotation.h"
#endif

#endif
