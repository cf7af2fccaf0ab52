/* The linker's --wrap sends GA's C and Fortran bindings here. The build takes the flags for
 * ranktap-ga.pc from the lines that begin with WRAP.
 *
 * Arguments are looked at only after GA has accepted them. */
#include "modes/ga/wrap/pending.h"
#include "modes/ga/wrap/shares.h"

/* Begins the definition of a wrapper, and has the compiler check it against GA's prototype. */
#define WRAP(type, name)                               \
    extern __typeof__(pnga_##name) __real_pnga_##name; \
    EXPORT __typeof__(pnga_##name) __wrap_pnga_##name; \
    type __wrap_pnga_##name

/* GA's header declares these with no parameter list. */
void pnga_initialize(void);
void pnga_sync(void);
void pnga_terminate(void);

__attribute__((constructor)) static void announce_linked(void) { ranktap_ga_linked(); }

/* Returns the array if there is a row to add its bytes to. */
static struct array *end_transfer(enum ga_visit visit, Integer handle, uint32_t *row) {
    if (!visit)
        return NULL;

    struct array *array = array_find(handle);
    *row = ranktap_ga_end_transfer(visit, array ? &array->name : NULL, (struct ga_share){0});
    return *row ? array : NULL;
}

HOT_INLINE void end_patch(enum ga_visit visit, Integer handle, const Integer *lo, const Integer *hi,
                          const Integer *skip, const Integer *request) {
    if (!visit)
        return;

    struct array *array = array_find(handle);
    if (UNLIKELY(!array)) {
        ranktap_ga_end_transfer(visit, NULL, (struct ga_share){0});
        return;
    }

    struct ga_share only = skip ? (struct ga_share){0} : shares_find_only(array, lo, hi);
    uint32_t row = ranktap_ga_end_transfer(visit, &array->name, only);
    if (UNLIKELY(row && !only.bytes))
        shares_add_patch(row, array, lo, hi, skip);
    if (request)
        pending_add(*request, row);
}

/* A negative size means the whole element. */
static void end_field(enum ga_visit visit, Integer handle, const Integer *lo, const Integer *hi,
                      Integer field_bytes, const Integer *request) {
    uint32_t row;
    struct array *array = end_transfer(visit, handle, &row);
    if (!array)
        return;

    struct array of_fields = *array;
    if (field_bytes >= 0)
        of_fields.element_bytes = (uint64_t)field_bytes;
    shares_add_patch(row, &of_fields, lo, hi, NULL);

    if (request)
        pending_add(*request, row);
}

/* From C, `subscripts` points to rows of indices in C's order, from 0. Otherwise it holds GA's own
 * indices, back to back. */
static void end_list(enum ga_visit visit, Integer handle, const void *subscripts, Integer from_c,
                     Integer count) {
    uint32_t row;
    struct array *array = end_transfer(visit, handle, &row);

    for (Integer i = 0; array && i < count; i++) {
        Integer converted[GA_MAX_DIM], last = array->dimensions - 1;
        for (Integer axis = 0; from_c && axis <= last; axis++)
            converted[axis] = ((int *const *)subscripts)[i][last - axis] + 1;

        shares_add_element(
            row, array, from_c ? converted : (const Integer *)subscripts + i * array->dimensions);
    }
}

static void end_pairs(enum ga_visit visit, Integer handle, const Integer *rows,
                      const Integer *columns, Integer count) {
    uint32_t row;
    struct array *array = end_transfer(visit, handle, &row);
    for (Integer i = 0; array && i < count; i++)
        shares_add_element(row, array, (Integer[GA_MAX_DIM]){rows[i], columns[i]});
}

HOT_INLINE void end_wait(enum ga_visit visit, Integer request, bool finished) {
    if (visit)
        ranktap_ga_end_wait(pending_find(request, finished));
}

static void end_call(enum ga_visit visit, Integer bytes) {
    if (visit)
        ranktap_ga_end(bytes > 0 ? (uint64_t)bytes : 0);
}

/* Ends a call that makes or destroys an array, and forgets what was known of its handle. That
 * matters for a new array too: GA destroys some arrays without passing through a wrapper, and
 * reuses their handles. */
static logical end_change(enum ga_visit visit, logical result, const Integer *handle) {
    if (result)
        array_forget(*handle);
    end_call(visit, 0);
    return result;
}

WRAP(void, get)(Integer array, Integer *lo, Integer *hi, void *buffer, Integer *ld) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_GET);
    __real_pnga_get(array, lo, hi, buffer, ld);
    end_patch(visit, array, lo, hi, NULL, NULL);
}

WRAP(void, nbget)
(Integer array, Integer *lo, Integer *hi, void *buffer, Integer *ld, Integer *request) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_NBGET);
    __real_pnga_nbget(array, lo, hi, buffer, ld, request);
    end_patch(visit, array, lo, hi, NULL, request);
}

WRAP(void, strided_get)
(Integer array, Integer *lo, Integer *hi, Integer *skip, void *buffer, Integer *ld) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_STRIDED_GET);
    __real_pnga_strided_get(array, lo, hi, skip, buffer, ld);
    end_patch(visit, array, lo, hi, skip, NULL);
}

WRAP(void, put)(Integer array, Integer *lo, Integer *hi, void *buffer, Integer *ld) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_PUT);
    __real_pnga_put(array, lo, hi, buffer, ld);
    end_patch(visit, array, lo, hi, NULL, NULL);
}

WRAP(void, nbput)
(Integer array, Integer *lo, Integer *hi, void *buffer, Integer *ld, Integer *request) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_NBPUT);
    __real_pnga_nbput(array, lo, hi, buffer, ld, request);
    end_patch(visit, array, lo, hi, NULL, request);
}

WRAP(void, strided_put)
(Integer array, Integer *lo, Integer *hi, Integer *skip, void *buffer, Integer *ld) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_STRIDED_PUT);
    __real_pnga_strided_put(array, lo, hi, skip, buffer, ld);
    end_patch(visit, array, lo, hi, skip, NULL);
}

WRAP(void, acc)(Integer array, Integer *lo, Integer *hi, void *buffer, Integer *ld, void *alpha) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_ACC);
    __real_pnga_acc(array, lo, hi, buffer, ld, alpha);
    end_patch(visit, array, lo, hi, NULL, NULL);
}

WRAP(void, nbacc)
(Integer array, Integer *lo, Integer *hi, void *buffer, Integer *ld, void *alpha,
 Integer *request) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_NBACC);
    __real_pnga_nbacc(array, lo, hi, buffer, ld, alpha, request);
    end_patch(visit, array, lo, hi, NULL, request);
}

WRAP(void, strided_acc)
(Integer array, Integer *lo, Integer *hi, Integer *skip, void *buffer, Integer *ld, void *alpha) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_STRIDED_ACC);
    __real_pnga_strided_acc(array, lo, hi, skip, buffer, ld, alpha);
    end_patch(visit, array, lo, hi, skip, NULL);
}

WRAP(void, get_field)
(Integer array, Integer *lo, Integer *hi, Integer offset, Integer bytes, void *buffer,
 Integer *ld) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_GET);
    __real_pnga_get_field(array, lo, hi, offset, bytes, buffer, ld);
    end_field(visit, array, lo, hi, bytes, NULL);
}

WRAP(void, put_field)
(Integer array, Integer *lo, Integer *hi, Integer offset, Integer bytes, void *buffer,
 Integer *ld) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_PUT);
    __real_pnga_put_field(array, lo, hi, offset, bytes, buffer, ld);
    end_field(visit, array, lo, hi, bytes, NULL);
}

WRAP(void, nbget_field)
(Integer array, Integer *lo, Integer *hi, Integer offset, Integer bytes, void *buffer, Integer *ld,
 Integer *request) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_NBGET);
    __real_pnga_nbget_field(array, lo, hi, offset, bytes, buffer, ld, request);
    end_field(visit, array, lo, hi, bytes, request);
}

WRAP(void, nbput_field)
(Integer array, Integer *lo, Integer *hi, Integer offset, Integer bytes, void *buffer, Integer *ld,
 Integer *request) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_NBPUT);
    __real_pnga_nbput_field(array, lo, hi, offset, bytes, buffer, ld, request);
    end_field(visit, array, lo, hi, bytes, request);
}

WRAP(void, gather)(Integer array, void *values, void *subscripts, Integer from_c, Integer count) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_GATHER);
    __real_pnga_gather(array, values, subscripts, from_c, count);
    end_list(visit, array, subscripts, from_c, count);
}

WRAP(void, gather2d)(Integer array, void *values, Integer *rows, Integer *columns, Integer count) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_GATHER);
    __real_pnga_gather2d(array, values, rows, columns, count);
    end_pairs(visit, array, rows, columns, count);
}

WRAP(void, scatter)(Integer array, void *values, void *subscripts, Integer from_c, Integer count) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_SCATTER);
    __real_pnga_scatter(array, values, subscripts, from_c, count);
    end_list(visit, array, subscripts, from_c, count);
}

WRAP(void, scatter2d)(Integer array, void *values, Integer *rows, Integer *columns, Integer count) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_SCATTER);
    __real_pnga_scatter2d(array, values, rows, columns, count);
    end_pairs(visit, array, rows, columns, count);
}

WRAP(void, scatter_acc)
(Integer array, void *values, void *subscripts, Integer from_c, Integer count, void *alpha) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_SCATTER_ACC);
    __real_pnga_scatter_acc(array, values, subscripts, from_c, count, alpha);
    end_list(visit, array, subscripts, from_c, count);
}

WRAP(void, scatter_acc2d)
(Integer array, void *values, Integer *rows, Integer *columns, Integer count, void *alpha) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_SCATTER_ACC);
    __real_pnga_scatter_acc2d(array, values, rows, columns, count, alpha);
    end_pairs(visit, array, rows, columns, count);
}

WRAP(Integer, read_inc)(Integer array, Integer *subscript, Integer increment) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_READ_INC);
    Integer result = __real_pnga_read_inc(array, subscript, increment);
    end_patch(visit, array, subscript, subscript, NULL, NULL);
    return result;
}

WRAP(void, nbwait)(Integer *request) {
    Integer posted = *request;
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_NBWAIT);
    __real_pnga_nbwait(request);
    end_wait(visit, posted, true);
}

/* Programs wait even after a test has succeeded, so the request stays known. */
WRAP(Integer, nbtest)(Integer *request) {
    Integer posted = *request;
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_NBTEST);
    Integer result = __real_pnga_nbtest(request);
    end_wait(visit, posted, false);
    return result;
}

/* C broadcasts through this one, and Fortran through the next. */
WRAP(void, msg_brdcst)(Integer type, void *buffer, Integer bytes, Integer root) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_BRDCST);
    __real_pnga_msg_brdcst(type, buffer, bytes, root);
    end_call(visit, bytes);
}

WRAP(void, brdcst)(Integer type, void *buffer, Integer bytes, Integer root) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_BRDCST);
    __real_pnga_brdcst(type, buffer, bytes, root);
    end_call(visit, bytes);
}

WRAP(void, pgroup_brdcst)(Integer group, Integer type, void *buffer, Integer bytes, Integer root) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_PGROUP_BRDCST);
    __real_pnga_pgroup_brdcst(group, type, buffer, bytes, root);
    end_call(visit, bytes);
}

WRAP(void, gop)(Integer type, void *values, Integer count, char *operation) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_GOP);
    __real_pnga_gop(type, values, count, operation);
    end_call(visit, visit ? count * (Integer)array_type_bytes(type) : 0);
}

WRAP(void, pgroup_gop)(Integer group, Integer type, void *values, Integer count, char *operation) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_PGROUP_GOP);
    __real_pnga_pgroup_gop(group, type, values, count, operation);
    end_call(visit, visit ? count * (Integer)array_type_bytes(type) : 0);
}

WRAP(void, sync)(void) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_SYNC);
    __real_pnga_sync();
    end_call(visit, 0);
}

WRAP(void, pgroup_sync)(Integer group) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_PGROUP_SYNC);
    __real_pnga_pgroup_sync(group);
    end_call(visit, 0);
}

/* These sync internally. Their own frames keep that from counting as the program's syncs. */

WRAP(void, initialize)(void) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_INITIALIZE);
    __real_pnga_initialize();
    end_call(visit, 0);
}

WRAP(void, initialize_ltd)(Integer limit) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_INITIALIZE);
    __real_pnga_initialize_ltd(limit);
    end_call(visit, 0);
}

WRAP(logical, create)
(Integer type, Integer dimensions, Integer *extents, char *name, Integer *chunk, Integer *array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(visit, __real_pnga_create(type, dimensions, extents, name, chunk, array),
                      array);
}

WRAP(logical, create_config)
(Integer type, Integer dimensions, Integer *extents, char *name, Integer *chunk, Integer group,
 Integer *array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(
        visit, __real_pnga_create_config(type, dimensions, extents, name, chunk, group, array),
        array);
}

WRAP(logical, create_irreg)
(Integer type, Integer dimensions, Integer *extents, char *name, Integer *map, Integer *blocks,
 Integer *array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(visit,
                      __real_pnga_create_irreg(type, dimensions, extents, name, map, blocks, array),
                      array);
}

WRAP(logical, create_irreg_config)
(Integer type, Integer dimensions, Integer *extents, char *name, Integer *map, Integer *blocks,
 Integer group, Integer *array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(
        visit,
        __real_pnga_create_irreg_config(type, dimensions, extents, name, map, blocks, group, array),
        array);
}

WRAP(logical, create_ghosts)
(Integer type, Integer dimensions, Integer *extents, Integer *widths, char *name, Integer *chunk,
 Integer *array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(
        visit, __real_pnga_create_ghosts(type, dimensions, extents, widths, name, chunk, array),
        array);
}

WRAP(logical, create_ghosts_config)
(Integer type, Integer dimensions, Integer *extents, Integer *widths, char *name, Integer *chunk,
 Integer group, Integer *array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(visit,
                      __real_pnga_create_ghosts_config(type, dimensions, extents, widths, name,
                                                       chunk, group, array),
                      array);
}

WRAP(logical, create_ghosts_irreg)
(Integer type, Integer dimensions, Integer *extents, Integer *widths, char *name, Integer *map,
 Integer *blocks, Integer *array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(visit,
                      __real_pnga_create_ghosts_irreg(type, dimensions, extents, widths, name, map,
                                                      blocks, array),
                      array);
}

WRAP(logical, create_ghosts_irreg_config)
(Integer type, Integer dimensions, Integer *extents, Integer *widths, char *name, Integer *map,
 Integer *blocks, Integer group, Integer *array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(visit,
                      __real_pnga_create_ghosts_irreg_config(type, dimensions, extents, widths,
                                                             name, map, blocks, group, array),
                      array);
}

WRAP(logical, duplicate)
(Integer original, Integer *array, char *name) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(visit, __real_pnga_duplicate(original, array, name), array);
}

WRAP(void, zero)(Integer array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_ZERO);
    __real_pnga_zero(array);
    end_call(visit, 0);
}

/* These change what a handle means. */

WRAP(logical, allocate)(Integer array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(visit, __real_pnga_allocate(array), &array);
}

WRAP(logical, overlay)(Integer array, Integer parent) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    return end_change(visit, __real_pnga_overlay(array, parent), &array);
}

WRAP(logical, deallocate)(Integer array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_DESTROY);
    return end_change(visit, __real_pnga_deallocate(array), &array);
}

WRAP(logical, destroy)(Integer array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_DESTROY);
    return end_change(visit, __real_pnga_destroy(array), &array);
}

WRAP(void, terminate)(void) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_TERMINATE);
    __real_pnga_terminate();
    array_forget_all();
    end_call(visit, 0);
}

WRAP(int, register_type)(size_t bytes) {
    int type = __real_pnga_register_type(bytes);
    if (type >= 0)
        array_type_registered(type, bytes);
    return type;
}

WRAP(void, set_array_name)(Integer array, char *name) {
    __real_pnga_set_array_name(array, name);
    array_renamed(array);
}

/* Setting a property can move the data, through an array that GA makes and destroys without passing
 * through a wrapper. So every layout is learnt anew. */
WRAP(void, set_property)(Integer array, char *property) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    __real_pnga_set_property(array, property);
    array_forget_all();
    end_call(visit, 0);
}

WRAP(void, unset_property)(Integer array) {
    enum ga_visit visit = ranktap_ga_begin(GA_CALL_CREATE);
    __real_pnga_unset_property(array);
    array_forget_all();
    end_call(visit, 0);
}
