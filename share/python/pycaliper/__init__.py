"""Marks regions for ranktap, under the names of Caliper's Python package."""

from collections.abc import Mapping

from . import annotation, config_manager, high_level, instrumentation, loop, types
from ._library import encode, library
from .high_level import annotate_function

__all__ = [
    "annotate_function",
    "annotation",
    "config_manager",
    "config_preset",
    "high_level",
    "init",
    "instrumentation",
    "is_initialized",
    "loop",
    "types",
]

__version__: str = library.ranktap_cali_caliper_version().decode()


def config_preset(settings: Mapping[str, str]) -> None:
    """Sets Caliper's variables, as cali_config_preset does."""
    for key, value in settings.items():
        library.ranktap_cali_config_preset(encode(key), encode(value))


def init() -> None:
    """Reads the environment's config now; the first region or MPI call would."""
    library.ranktap_cali_init()


def is_initialized() -> bool:
    return bool(library.ranktap_cali_is_initialized())
