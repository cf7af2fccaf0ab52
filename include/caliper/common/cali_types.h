/* Attributes: their ids, types and properties. The numbers are Caliper's. */
#ifndef RANKTAP_CALI_TYPES_H
#define RANKTAP_CALI_TYPES_H

#include "ranktap_names.h"

#include <stddef.h>
#include <stdint.h>

typedef uint64_t cali_id_t;
#define CALI_INV_ID 0xffffffffffffffffU

typedef enum {
    CALI_TYPE_INV,
    CALI_TYPE_USR,
    CALI_TYPE_INT,
    CALI_TYPE_UINT,
    CALI_TYPE_STRING,
    CALI_TYPE_ADDR,
    CALI_TYPE_DOUBLE,
    CALI_TYPE_BOOL,
    CALI_TYPE_TYPE,
    CALI_TYPE_PTR
} cali_attr_type;

typedef enum {
    CALI_ATTR_DEFAULT = 0,
    CALI_ATTR_HIDDEN = 1 << 7, /* Values are not recorded, whatever else is set. */
    CALI_ATTR_NESTED = 1 << 8, /* Values are regions. */
    CALI_ATTR_GLOBAL = 1 << 9, /* The latest value is metadata of the run. */
    /* For the `level` option. */
    CALI_ATTR_LEVEL_0 = 0,
    CALI_ATTR_LEVEL_1 = 1 << 16,
    CALI_ATTR_LEVEL_2 = 2 << 16,
    CALI_ATTR_LEVEL_3 = 3 << 16,
    CALI_ATTR_LEVEL_4 = 4 << 16,
    CALI_ATTR_LEVEL_5 = 5 << 16,
    CALI_ATTR_LEVEL_6 = 6 << 16,
    CALI_ATTR_LEVEL_7 = 7 << 16,
    CALI_ATTR_LEVEL_MASK = CALI_ATTR_LEVEL_7,
    CALI_ATTR_AGGREGATABLE = 1 << 11, /* Its numbers can be columns: see add_option_spec. */
    /* The rest tune Caliper's storage. Only an aggregatable attribute heeds its scope and
     * CALI_ATTR_SKIP_EVENTS. */
    CALI_ATTR_ASVALUE = 1,
    CALI_ATTR_NOMERGE = 2,
    CALI_ATTR_SCOPE_PROCESS = 3 << 2,
    CALI_ATTR_SCOPE_THREAD = 5 << 2,
    CALI_ATTR_SCOPE_TASK = 6 << 2,
    CALI_ATTR_SCOPE_MASK = 15 << 2,
    CALI_ATTR_SKIP_EVENTS = 1 << 6,
    CALI_ATTR_UNALIGNED = 1 << 10
} cali_attr_properties;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Between a type and its name, such as "int". What is unknown gives "inv" and CALI_TYPE_INV. */
const char *cali_type2string(cali_attr_type type);
cali_attr_type cali_string2type(const char *name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
