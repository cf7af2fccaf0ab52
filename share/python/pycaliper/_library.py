"""Loads libranktap.so.0, and declares the functions that the package calls."""

from __future__ import annotations

import ctypes
import os
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

SONAME = "libranktap.so.0"


class Number(ctypes.Union):
    _fields_ = (("integer", c_int64), ("real", c_double), ("text", c_char_p))


class Variant(ctypes.Structure):
    """cali_variant_t."""

    _fields_ = (("type", c_int), ("length", c_size_t), ("value", Number))


# Each function's result, and then its parameters.
SIGNATURES = {
    "cali_caliper_version": (c_char_p,),
    "cali_config_preset": (None, c_char_p, c_char_p),
    "cali_init": (None,),
    "cali_is_initialized": (c_int,),
    "cali_begin_region": (None, c_char_p),
    "cali_end_region": (None, c_char_p),
    "cali_begin_phase": (None, c_char_p),
    "cali_end_phase": (None, c_char_p),
    "cali_begin_comm_region": (None, c_char_p),
    "cali_end_comm_region": (None, c_char_p),
    "begin_loop": (None, c_char_p),
    "end_loop": (None,),
    "begin_iteration": (None, c_int64),
    "end_iteration": (None,),
    "cali_create_attribute": (c_uint64, c_char_p, c_int, c_int),
    "cali_find_attribute": (c_uint64, c_char_p),
    "cali_attribute_name": (c_char_p, c_uint64),
    "cali_attribute_type": (c_int, c_uint64),
    "cali_attribute_properties": (c_int, c_uint64),
    "cali_make_variant": (Variant, c_int, c_char_p, c_size_t),
    "begin_value": (None, c_uint64, Variant),
    "set_value": (None, c_uint64, Variant),
    "cali_end": (None, c_uint64),
    "cali_set_global_string_byname": (None, c_char_p, c_char_p),
    "cali_set_global_int_byname": (None, c_char_p, c_int),
    "cali_set_global_uint_byname": (None, c_char_p, c_uint64),
    "cali_set_global_double_byname": (None, c_char_p, c_double),
    "cali_ConfigManager_new": (c_void_p, c_void_p),
    "cali_ConfigManager_delete": (None, c_void_p),
    "cali_ConfigManager_add": (None, c_void_p, c_char_p),
    "cali_ConfigManager_add_config_spec": (None, c_void_p, c_char_p),
    "cali_ConfigManager_add_option_spec": (None, c_void_p, c_char_p),
    "cali_ConfigManager_set_default_parameter_for_config": (None, c_void_p, *[c_char_p] * 3),
    "cali_ConfigManager_start": (None, c_void_p),
    "cali_ConfigManager_stop": (None, c_void_p),
    "cali_ConfigManager_flush": (None, c_void_p),
    "manager_load": (None, c_void_p, c_char_p),
    "manager_message": (c_char_p, c_void_p),
    "manager_check": (c_char_p, c_void_p, c_char_p, c_bool),
    "manager_describe": (c_char_p, c_void_p, c_char_p, c_bool),
    "manager_config_name": (c_char_p, c_void_p, c_size_t),
}


def load() -> ctypes.PyDLL:
    """A PyDLL keeps the interpreter's lock, so that a mark never waits for another thread."""
    # A copy that is preloaded or linked may be another MPI's build, and must be the only one.
    try:
        loaded = ctypes.PyDLL(SONAME, os.RTLD_NOLOAD)
    except OSError:
        # Global, so that an MPI binding which is imported later calls through it.
        loaded = ctypes.PyDLL(str(Path(__file__).resolve().parents[3] / SONAME), os.RTLD_GLOBAL)

    for name, (result, *parameters) in SIGNATURES.items():
        function = getattr(loaded, f"ranktap_{name}")
        function.restype = result
        function.argtypes = parameters
    return loaded


library = load()


def encode(text: str | bytes) -> bytes:
    if isinstance(text, bytes):
        return text
    if not isinstance(text, str):
        raise TypeError(f"expected str or bytes, not {type(text).__name__}")
    return text.encode(errors="backslashreplace")


def decode(text: bytes) -> str:
    return text.decode(errors="replace")
