"""The record of how a file was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Origin:
    """What was taken from one file or table, in JSON's plain types."""

    file: str
    archive: str = ""
    instrument: str = ""
    bands: list[str] = field(default_factory=list)
    surveys: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The column that was used for each role."""
    passed_over: list[str] = field(default_factory=list)
    """Other columns of times or of brightness."""
    time_system: str = ""
    time_unit: str = ""
    unit: str = ""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        about = {
            "time": (self.time_system or "system unstated", self.time_unit),
            "value": (self.unit or "unit unstated",),
        }
        used = (
            f"{role} {name}" + (f" ({said})" if said else "")
            for role, name in self.columns.items()
            for said in [", ".join(filter(None, about.get(role, ())))]
        )
        others = [f"passed over {', '.join(self.passed_over)}"] if self.passed_over else []
        archive = f" ({self.archive})" if self.archive else ""
        return f"{self.file}{archive}: " + "; ".join([", ".join(used), *others, *self.notes])


def reasons(dropped: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
