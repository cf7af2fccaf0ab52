"""Profiling that the program itself configures, starts, stops and writes."""

from __future__ import annotations

import ctypes
import json
import os
import weakref
from typing import Any

from ._library import decode, encode, library


def _as_json(definition: str | dict[str, Any]) -> bytes:
    return encode(json.dumps(definition) if isinstance(definition, dict) else definition)


class ConfigManager:
    """As in cali-manager.h. What was not flushed is dropped with the object."""

    def __init__(self, configs: str | None = None) -> None:
        self._handle = ctypes.pointer(ctypes.c_void_p())
        library.ranktap_cali_ConfigManager_new(self._handle)

        # Not at the exit, where the program's own handler may have yet to flush.
        weakref.finalize(
            self, library.ranktap_cali_ConfigManager_delete, self._handle
        ).atexit = False
        if configs is not None:
            self.add(configs)

    def __repr__(self) -> str:
        return self.error_msg()

    def add_config_spec(self, definition: str | dict[str, Any]) -> None:
        library.ranktap_cali_ConfigManager_add_config_spec(self._handle, _as_json(definition))

    def add_option_spec(self, definition: str | dict[str, Any]) -> None:
        library.ranktap_cali_ConfigManager_add_option_spec(self._handle, _as_json(definition))

    def load(self, path: str | os.PathLike[str]) -> None:
        library.ranktap_manager_load(self._handle, os.fsencode(path))

    def set_default_parameter(self, option: str, value: str) -> None:
        library.ranktap_cali_ConfigManager_set_default_parameter_for_config(
            self._handle, None, encode(option), encode(value)
        )

    def set_default_parameter_for_config(self, config: str, option: str, value: str) -> None:
        library.ranktap_cali_ConfigManager_set_default_parameter_for_config(
            self._handle, encode(config), encode(option), encode(value)
        )

    def add(self, configs: str) -> None:
        library.ranktap_cali_ConfigManager_add(self._handle, encode(configs))

    def check(self, configs: str) -> None:
        """Raises RuntimeError if the string has a mistake."""
        message = library.ranktap_manager_check(self._handle, encode(configs), False)
        if message:
            raise RuntimeError(decode(message))

    def error(self) -> bool:
        return bool(self.error_msg())

    def error_msg(self) -> str:
        return decode(library.ranktap_manager_message(self._handle))

    def start(self) -> None:
        library.ranktap_cali_ConfigManager_start(self._handle)

    def stop(self) -> None:
        library.ranktap_cali_ConfigManager_stop(self._handle)

    def flush(self) -> None:
        library.ranktap_cali_ConfigManager_flush(self._handle)

    def available_config_specs(self) -> list[str]:
        names: list[str] = []
        while name := library.ranktap_manager_config_name(self._handle, len(names)):
            names.append(decode(name))
        return names

    def get_documentation_for_spec(self, config: str) -> str:
        return decode(library.ranktap_manager_describe(self._handle, encode(config), True))

    @staticmethod
    def get_config_docstrings() -> list[str]:
        manager = ConfigManager()
        return [manager.get_documentation_for_spec(c) for c in manager.available_config_specs()]
