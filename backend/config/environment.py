"""Reads and checks each setting once. What is declared here makes the settings reference."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")
Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class Declared:
    default: str | None  # None: it is required.
    meaning: str


DECLARED: dict[str, Declared] = {}


def read(name: str, default: str | None, meaning: str, convert: Callable[[str], T]) -> T:
    """`convert` raises ValueError with what it expected; never with the value, a likely secret."""
    DECLARED[name] = Declared(default, meaning)
    value = os.environ.get(name, "").strip() or default
    if value is None:
        raise ImproperlyConfigured(f"{name} is not set. {meaning}")
    try:
        return convert(value)
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must be {error}. {meaning}") from None


def text(name: str, default: str | None, meaning: str, *, min_length: int = 0) -> str:
    def convert(value: str) -> str:
        if len(value) < min_length:
            raise ValueError(f"at least {min_length} characters long")
        return value

    return read(name, default, meaning, convert)


def number(
    name: str, default: Number, meaning: str, *, least: float = 0, most: float = 2**53
) -> Number:
    kind = type(default)

    def convert(value: str) -> Number:
        try:
            if least <= (parsed := kind(value)) <= most:
                return parsed
        except ValueError:
            pass
        bounds = f"of at least {least}" if most == 2**53 else f"from {least} to {most}"
        raise ValueError(f"{'a whole' if kind is int else 'a'} number {bounds}")

    return read(name, str(default), meaning, convert)


def choice(name: str, default: str, meaning: str, *, among: tuple[str, ...]) -> str:
    def convert(value: str) -> str:
        if value.lower() not in among:
            raise ValueError(f"one of {', '.join(among)}")
        return value.lower()

    return read(name, default, meaning, convert)


def switch(name: str, default: bool, meaning: str) -> bool:
    on, off = ("true", "1", "yes", "on"), ("false", "0", "no", "off")
    return choice(name, str(default).lower(), meaning, among=on + off) in on


def url(name: str, default: str | None, meaning: str, *, schemes: tuple[str, ...]) -> str:
    def convert(value: str) -> str:
        if value and not value.startswith(tuple(f"{scheme}://" for scheme in schemes)):
            raise ValueError(f"a URL that starts with {schemes[0]}://")
        return value.rstrip("/")

    return read(name, default, meaning, convert)
