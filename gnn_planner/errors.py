"""The error for anything a user can put right."""


class InputError(ValueError):
    """Bad input. Commands print it on one line and exit with status 2."""

    def __init__(self, source: object, cause: str) -> None:
        super().__init__(source, cause)
        self.source = source
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {' '.join(self.cause.split())}"
