"""Whether the fleet is stopped, in a form that robots can pass on with no coordinator and no clock.

This is an enable-wins flag (a conflict-free replicated data type). A resume lifts only the stops that its
hearer knew of, so an old resume never undoes a newer stop, in whatever order records are merged.
"""

from collections.abc import Sequence

from gnn_planner.errors import InputError

FORMAT_VERSION = 1
MAX_ENTRIES = 1024  # past this, lifted stops are forgotten, which can at worst stop the fleet again


class StopRecord:
    def __init__(self, boot: int) -> None:
        """`boot` is a random 32-bit number that stands for this process."""
        self._boot = boot
        self._entries: dict[int, tuple[int, int]] = {}  # by process: the stops it heard, and those lifted

    @property
    def stopped(self) -> bool:
        return any(heard > lifted for heard, lifted in self._entries.values())

    def stop(self) -> None:
        heard, lifted = self._entries.get(self._boot, (0, 0))
        self._entries[self._boot] = (max(heard, lifted) + 1, lifted)

    def resume(self) -> None:
        self._entries = {boot: (heard, heard) for boot, (heard, _) in self._entries.items()}

    def encode(self) -> list[int]:
        """The version, then three numbers an entry."""
        return [FORMAT_VERSION, *(n for boot, counts in self._entries.items() for n in (boot, *counts))]

    def merge(self, numbers: Sequence[int]) -> None:
        """Take in what another record's `encode` gave."""
        if len(numbers) % 3 != 1 or numbers[0] != FORMAT_VERSION:
            raise InputError("stop record", f"it is not in format {FORMAT_VERSION}")
        if len(numbers) > 1 + 3 * MAX_ENTRIES or not all(0 <= number < 2**32 for number in numbers):
            raise InputError("stop record", "it is too long, or holds a number that is out of range")
        entries = self._entries
        for boot, heard, lifted in zip(numbers[1::3], numbers[2::3], numbers[3::3], strict=True):
            known = entries.get(boot, (0, 0))
            entries[boot] = (max(known[0], heard), max(known[1], lifted))
        if (excess := len(entries) + 1 - MAX_ENTRIES) > 0:  # leaving room for this process's own
            others = (boot for boot in entries if boot != self._boot)
            for boot in sorted(others, key=lambda boot: entries[boot][0] > entries[boot][1])[:excess]:
                del entries[boot]
