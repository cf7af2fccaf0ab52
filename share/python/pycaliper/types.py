"""The types and properties of attributes, as in cali_types.h."""

import enum


class AttrType(enum.IntEnum):
    CALI_TYPE_INV = 0
    CALI_TYPE_USR = 1
    CALI_TYPE_INT = 2
    CALI_TYPE_UINT = 3
    CALI_TYPE_STRING = 4
    CALI_TYPE_ADDR = 5
    CALI_TYPE_DOUBLE = 6
    CALI_TYPE_BOOL = 7
    CALI_TYPE_TYPE = 8
    CALI_TYPE_PTR = 9


class AttrProperties(enum.IntFlag):
    CALI_ATTR_DEFAULT = 0
    CALI_ATTR_ASVALUE = 1
    CALI_ATTR_NOMERGE = 2
    CALI_ATTR_SCOPE_PROCESS = 3 << 2
    CALI_ATTR_SCOPE_THREAD = 5 << 2
    CALI_ATTR_SCOPE_TASK = 6 << 2
    CALI_ATTR_SKIP_EVENTS = 1 << 6
    CALI_ATTR_HIDDEN = 1 << 7
    CALI_ATTR_NESTED = 1 << 8
    CALI_ATTR_GLOBAL = 1 << 9
    CALI_ATTR_UNALIGNED = 1 << 10
    CALI_ATTR_AGGREGATABLE = 1 << 11
    CALI_ATTR_LEVEL_1 = 1 << 16
    CALI_ATTR_LEVEL_2 = 2 << 16
    CALI_ATTR_LEVEL_3 = 3 << 16
    CALI_ATTR_LEVEL_4 = 4 << 16
    CALI_ATTR_LEVEL_5 = 5 << 16
    CALI_ATTR_LEVEL_6 = 6 << 16
    CALI_ATTR_LEVEL_7 = 7 << 16


# Each member is a name of the module too.
globals().update(AttrType.__members__)
globals().update(AttrProperties.__members__)
