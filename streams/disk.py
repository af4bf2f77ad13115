"""Small files: written whole or not at all, and read into typed structs."""

import os
import secrets
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.model import MAX_MODEL_BYTES, Model, decode_model

MAX_TOML_BYTES = 16 << 20


def write_file(path: Path, data: bytes, *, private: bool = False) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise HushfilterError(f"cannot write {path}: {error.strerror}") from error


def read_file(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise HushfilterError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise HushfilterError(f"{path} is larger than the limit of {max_bytes >> 20} MiB")
    return data


def read_model(path: Path) -> Model:
    try:
        return decode_model(read_file(path, MAX_MODEL_BYTES))
    except RejectedError as error:
        raise RejectedError(f"{path}: {error}") from error


def write_toml(path: Path, value: object, *, private: bool = False) -> None:
    write_file(path, tomli_w.dumps(_without_none(msgspec.to_builtins(value))).encode(), private=private)


def read_toml[T](path: Path, kind: type[T], overrides: Mapping[tuple[str, ...], str] | None = None) -> T:
    """`overrides` maps a key, such as ("own", "kafka"), to a text that replaces the file's value."""
    try:
        table = tomllib.loads(read_file(path, MAX_TOML_BYTES).decode("utf-8-sig"))
        for (*sections, key), value in (overrides or {}).items():
            section = table
            for name in sections:
                if not isinstance(section := section.setdefault(name, {}), dict):
                    raise ValueError(f"`{name}` is not a section")
            section[key] = value
        return msgspec.convert(table, kind, strict=False)
    except (ValueError, RecursionError) as error:
        raise HushfilterError(f"{path}{' or the environment' if overrides else ''}: {error}") from error


def _without_none(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return value
