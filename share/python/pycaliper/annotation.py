"""An attribute whose type is that of its first value."""

from __future__ import annotations

from collections.abc import Callable

from ._library import encode, library
from ._values import Value, make_variant
from .types import AttrType


class Annotation:
    """`begin` and `set` take a value, or a type and the value's bytes."""

    def __init__(self, name: str, opt: int = 0) -> None:
        self._id = library.ranktap_cali_create_attribute(encode(name), AttrType.CALI_TYPE_INV, opt)

    def begin(self, value: Value = True, data: str | bytes | None = None) -> Annotation:
        return self._give(library.ranktap_begin_value, value, data)

    def set(self, value: Value, data: str | bytes | None = None) -> Annotation:
        return self._give(library.ranktap_set_value, value, data)

    def end(self) -> None:
        library.ranktap_cali_end(self._id)

    def _give(
        self, call: Callable[..., None], value: Value, data: str | bytes | None
    ) -> Annotation:
        if data is None:
            call(self._id, make_variant(value))
        else:
            raw = encode(data)  # The variant borrows it.
            call(self._id, library.ranktap_cali_make_variant(value, raw, len(raw)))
        return self
