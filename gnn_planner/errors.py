"""The error for anything a user can put right."""

import difflib
from collections.abc import Collection


class InputError(ValueError):
    """Bad input. Commands print it on one line and exit with status 2."""

    def __init__(self, source: object, cause: str) -> None:
        super().__init__(source, cause)
        self.source = source
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {' '.join(self.cause.split())}"


def suggest(word: str, known: Collection[str], plural: str) -> str:
    guesses = difflib.get_close_matches(word[:40].lower(), known, n=1)
    return f"did you mean {guesses[0]}?" if guesses else f"the {plural} are {', '.join(known) or 'missing'}"
