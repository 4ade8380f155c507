"""What teammates must have in common to understand each other, and who holds still if they do not. No I/O."""

from collections.abc import Mapping

Terms = Mapping[str, str]  # short values, or checksums after a `#`. Neither holds a space


def format_terms(terms: Terms) -> str:
    return " ".join(f"{key}={value}" for key, value in terms.items())


def parse_terms(text: str) -> dict[str, str]:
    return {key: value for key, _, value in (word.partition("=") for word in text.split())}


def list_differences(one: Terms, other: Terms) -> str:
    """In words; empty if there are none."""
    if one.get("version") != other.get("version"):  # the other terms may then mean anything
        return "the version of gnn_planner that reads it"
    parts = []
    for key in {**one, **other}:
        if (first := one.get(key, "none")) != (second := other.get(key, "none")):
            parts.append(key if "#" in first + second else f"{key} ({first} against {second})")
    return ", ".join(parts)


class Agreement:
    """A robot joins the fleet unless it has heard a teammate with other terms.

    Those that have joined carry on beside one that has not, since it stands still. If two have joined
    without hearing each other, both hold. Silence lifts no hold: the teammate may only be out of range.
    """

    def __init__(self) -> None:
        self.terms: Terms | None = None  # until the map is known
        self.joined = False
        self._teammates: dict[str, tuple[Terms, bool]] = {}

    def hear(self, name: str, terms: Terms, joined: bool) -> None:
        self._teammates[name] = (terms, joined)

    def join(self) -> None:
        self.joined = self.joined or (self.terms is not None and not self.objection())

    def objection(self) -> str:
        """Why this robot must not drive, if it must not."""
        for name, (terms, joined) in self._teammates.items():
            if self.terms is not None and terms != self.terms and (joined or not self.joined):
                return f"its fleet file differs from {name}'s in {list_differences(self.terms, terms)}"
        return ""
