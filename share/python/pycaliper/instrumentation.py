"""Regions, attributes and metadata, as in cali.h."""

from __future__ import annotations

import numbers

from ._library import decode, encode, library
from ._values import Value, make_variant
from .annotation import Annotation
from .types import AttrProperties, AttrType

INVALID_ID = 2**64 - 1


def begin_region(name: str) -> None:
    library.ranktap_cali_begin_region(encode(name))


def end_region(name: str) -> None:
    library.ranktap_cali_end_region(encode(name))


def begin_phase(name: str) -> None:
    library.ranktap_cali_begin_phase(encode(name))


def end_phase(name: str) -> None:
    library.ranktap_cali_end_phase(encode(name))


def begin_comm_region(name: str) -> None:
    library.ranktap_cali_begin_comm_region(encode(name))


def end_comm_region(name: str) -> None:
    library.ranktap_cali_end_comm_region(encode(name))


def begin_byname(name: str, value: Value = True) -> None:
    Annotation(name).begin(value)


def set_byname(name: str, value: Value) -> None:
    Annotation(name).set(value)


def end_byname(name: str) -> None:
    library.ranktap_cali_end(library.ranktap_cali_find_attribute(encode(name)))


def set_global_byname(name: str, value: Value) -> None:
    """Stores a value that describes the whole run."""
    is_whole = isinstance(value, numbers.Integral)

    if is_whole and -(2**31) <= value < 2**31:
        library.ranktap_cali_set_global_int_byname(encode(name), int(value))
    elif is_whole and 0 <= value < 2**64:
        library.ranktap_cali_set_global_uint_byname(encode(name), int(value))
    elif isinstance(value, numbers.Real):
        library.ranktap_cali_set_global_double_byname(encode(name), float(value))
    else:
        library.ranktap_cali_set_global_string_byname(encode(name), encode(value))


class Attribute:
    def __init__(self, name: str, kind: AttrType, opt: int = 0) -> None:
        self._id = library.ranktap_cali_create_attribute(encode(name), kind, opt)
        if self._id == INVALID_ID:
            raise RuntimeError(f"there is no room for the attribute {name!r}")

    @staticmethod
    def find_attribute(name: str) -> Attribute:
        if library.ranktap_cali_find_attribute(encode(name)) == INVALID_ID:
            raise RuntimeError(f"there is no attribute {name!r}")
        return Attribute(name, AttrType.CALI_TYPE_INV)

    @property
    def name(self) -> str:
        return decode(library.ranktap_cali_attribute_name(self._id))

    @property
    def type(self) -> AttrType:
        return AttrType(library.ranktap_cali_attribute_type(self._id))

    @property
    def properties(self) -> AttrProperties:
        return AttrProperties(library.ranktap_cali_attribute_properties(self._id))

    def begin(self, value: Value = True) -> None:
        library.ranktap_begin_value(self._id, make_variant(value))

    def set(self, value: Value) -> None:
        library.ranktap_set_value(self._id, make_variant(value))

    def end(self) -> None:
        library.ranktap_cali_end(self._id)
