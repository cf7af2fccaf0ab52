"""Python's values as the library takes them."""

from __future__ import annotations

import numbers
from typing import Union

from ._library import Number, Variant, encode
from .types import AttrType

Value = Union[bool, int, float, str, bytes]  # noqa: UP007 - Python 3.9 evaluates this line.


def make_variant(value: Value) -> Variant:
    if isinstance(value, bool):
        return Variant(AttrType.CALI_TYPE_BOOL, 0, Number(integer=value))
    if isinstance(value, numbers.Integral) and -(2**63) <= value < 2**63:
        return Variant(AttrType.CALI_TYPE_INT, 0, Number(integer=int(value)))
    if isinstance(value, numbers.Real):
        return Variant(AttrType.CALI_TYPE_DOUBLE, 0, Number(real=float(value)))

    text = encode(value)
    return Variant(AttrType.CALI_TYPE_STRING, len(text), Number(text=text))
