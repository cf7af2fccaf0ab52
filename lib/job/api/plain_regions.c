/* The symbols that Caliper's own macros call. Each records here, and also goes to the real Caliper
 * if that is in the process. Its work stays outside the region's time. */
#include "job/api/api.h"
#include "job/session/real_caliper.h"

#include <caliper/cali.h>

/* Calls the real Caliper's function `symbol`, whose parameters are `types`, if there is one. */
#define CALL_REAL(symbol, types, ...)                              \
    do {                                                           \
        static void *found;                                        \
        void(*real) types = real_caliper_function(&found, symbol); \
        if (real)                                                  \
            real(__VA_ARGS__);                                     \
    } while (0)

/* Quoted or pasted, a name is Caliper's. Alone, our header turns it into ours. */
#define PLAIN_REGION(begin, end)                                 \
    OUT_OF_LINE static void both_##begin(const char *name) {     \
        CALL_REAL(#begin, (const char *), name);                 \
        begin(name);                                             \
    }                                                            \
    OUT_OF_LINE static void both_##end(const char *name) {       \
        end(name);                                               \
        CALL_REAL(#end, (const char *), name);                   \
    }                                                            \
    EXPORT void plain_##begin(const char *name) __asm__(#begin); \
    EXPORT void plain_##end(const char *name) __asm__(#end);     \
    void plain_##begin(const char *name) {                       \
        if (LIKELY(SHARED_LOAD(real_caliper_is_absent)))         \
            begin(name);                                         \
        else                                                     \
            both_##begin(name);                                  \
    }                                                            \
    void plain_##end(const char *name) {                         \
        if (LIKELY(SHARED_LOAD(real_caliper_is_absent)))         \
            end(name);                                           \
        else                                                     \
            both_##end(name);                                    \
    }

PLAIN_REGION(cali_begin_region, cali_end_region)
PLAIN_REGION(cali_begin_phase, cali_end_phase)
PLAIN_REGION(cali_begin_comm_region, cali_end_comm_region)

#define PLAIN_GLOBAL(set, type)                                          \
    EXPORT void plain_##set(const char *name, type value) __asm__(#set); \
    void plain_##set(const char *name, type value) {                     \
        CALL_REAL(#set, (const char *, type), name, value);              \
        set(name, value);                                                \
    }

PLAIN_GLOBAL(cali_set_global_string_byname, const char *)
PLAIN_GLOBAL(cali_set_global_int_byname, int)
PLAIN_GLOBAL(cali_set_global_uint_byname, uint64_t)
PLAIN_GLOBAL(cali_set_global_double_byname, double)

/* The C macros for loops use attributes, whose ids are the real Caliper's if it is there. */
static cali_id_t own_attribute(cali_id_t id) {
    static void *found_name, *found_properties;
    const char *(*name_of)(cali_id_t) = real_caliper_function(&found_name, "cali_attribute_name");
    if (!name_of)
        return id;

    int (*properties_of)(cali_id_t) =
        real_caliper_function(&found_properties, "cali_attribute_properties");
    if (id == CALI_INV_ID || !properties_of)
        return CALI_INV_ID;
    return cali_create_attribute(name_of(id), CALI_TYPE_INV, properties_of(id));
}

#define PLAIN_BEGIN(begin, type)                                         \
    EXPORT void plain_##begin(cali_id_t id, type value) __asm__(#begin); \
    void plain_##begin(cali_id_t id, type value) {                       \
        CALL_REAL(#begin, (cali_id_t, type), id, value);                 \
        begin(own_attribute(id), value);                                 \
    }

PLAIN_BEGIN(cali_begin_int, int)
PLAIN_BEGIN(cali_begin_string, const char *)

/* Other calls begin values that we never see, so an end counts only while we have one open. */
EXPORT void plain_cali_end(cali_id_t id) __asm__("cali_end");
void plain_cali_end(cali_id_t id) {
    cali_id_t own = own_attribute(id);
    if (SHARED_LOAD(real_caliper_is_absent) || api_attribute_is_open(own))
        cali_end(own);
    CALL_REAL("cali_end", (cali_id_t), id);
}

static void look_for_caliper(void) {
    if (SHARED_LOAD(real_caliper_is_absent))
        real_caliper_look();
}

/* Members of Caliper's C++ classes. Each gets its object first. */
#define MEMBER(name, symbol, parameters)         \
    EXPORT void name parameters __asm__(symbol); \
    void name parameters

#define SCOPE_CLASS(name, class_symbol)                                             \
    MEMBER(name##_begin, class_symbol "C1EPKc", (void *object, const char *text)) { \
        look_for_caliper();                                                         \
        CALL_REAL(class_symbol "C1EPKc", (void *, const char *), object, text);     \
        cali_begin_region(text);                                                    \
    }                                                                               \
    MEMBER(name##_end, class_symbol "D1Ev", (void *object)) {                       \
        ranktap_end_scope();                                                        \
        CALL_REAL(class_symbol "D1Ev", (void *), object);                           \
    }

SCOPE_CLASS(plain_function, "_ZN4cali8Function")
SCOPE_CLASS(plain_scope, "_ZN4cali15ScopeAnnotation")

/* A loop ends once, at end() or with its object, and a copy of the object ends nothing. */
static THREAD_LOCAL const void *open_loops[16];
static THREAD_LOCAL unsigned open_loop_count;

static void end_loop_of(const void *object) {
    if (open_loop_count && open_loops[open_loop_count - 1] == object) {
        open_loop_count--;
        ranktap_end_loop();
    }
}

MEMBER(plain_loop_begin, "_ZN4cali4LoopC1EPKc", (void *object, const char *name)) {
    look_for_caliper();
    CALL_REAL("_ZN4cali4LoopC1EPKc", (void *, const char *), object, name);
    if (open_loop_count < COUNT_OF(open_loops)) {
        open_loops[open_loop_count++] = object;
        ranktap_begin_loop(name);
    }
}

MEMBER(plain_loop_end, "_ZN4cali4Loop3endEv", (void *object)) {
    end_loop_of(object);
    CALL_REAL("_ZN4cali4Loop3endEv", (void *), object);
}

MEMBER(plain_loop_destroy, "_ZN4cali4LoopD1Ev", (void *object)) {
    end_loop_of(object);
    CALL_REAL("_ZN4cali4LoopD1Ev", (void *), object);
}

#define ITERATION_BEGIN "_ZN4cali4Loop9IterationC1EPKNS0_4ImplEi"
MEMBER(plain_iteration_begin, ITERATION_BEGIN, (void *object, const void *loop, int number)) {
    CALL_REAL(ITERATION_BEGIN, (void *, const void *, int), object, loop, number);
    ranktap_begin_iteration(number);
}

MEMBER(plain_iteration_end, "_ZN4cali4Loop9IterationD1Ev", (void *object)) {
    ranktap_end_iteration();
    CALL_REAL("_ZN4cali4Loop9IterationD1Ev", (void *), object);
}
