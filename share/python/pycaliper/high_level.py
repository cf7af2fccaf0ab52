"""A decorator that marks a whole function."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ._library import encode, library

KINDS = ("region", "phase", "comm_region")


def annotate_function(
    name: str | None = None, annotation_type: str = "region"
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Each call becomes a region, by default with the function's name. An exception ends it too."""
    if annotation_type not in KINDS:
        raise ValueError(f"annotation_type is {annotation_type!r}, and not one of {KINDS}")

    begin = getattr(library, f"ranktap_cali_begin_{annotation_type}")
    end = getattr(library, f"ranktap_cali_end_{annotation_type}")

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        region = encode(name or function.__name__)

        @functools.wraps(function)
        def marked(*arguments: Any, **keywords: Any) -> Any:
            begin(region)
            try:
                return function(*arguments, **keywords)
            finally:
                end(region)

        return marked

    return decorate
