"""The error for anything a user can put right."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad input. Commands print it on one line and exit with status 2."""

    def __init__(self, source: object, cause: str) -> None:
        super().__init__(source, cause)
        self.source = source
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {' '.join(self.cause.split())}"


def check_choice(source: str, value: object, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise InputError(source, f"{value!r} is not one of {', '.join(allowed)}")
