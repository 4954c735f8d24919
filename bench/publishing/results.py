"""The stored results: those of a section are of one machine and one commit."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..harness.outcome import Outcome

SECTIONS = (
    "large",
    "public",
    "variants",
    "modes",
    "drop-in",
    "patched",
    "applications",
    "pairs",
    "arrays",
)
"""In the order of measuring."""

STORED = Path("docs/performance.json")


@dataclass
class Results:
    processor: str
    cores: int
    commit: str
    versions: dict[str, str]
    sections: dict[str, dict[str, Outcome]] = field(default_factory=dict)
    earlier: dict[str, str] = field(default_factory=dict)
    """The `setting` of each section that was measured in another."""

    def setting(self, section: str = "") -> str:
        own = f"{self.cores} cores of {self.processor}, at commit `{self.commit}`"
        return self.earlier.get(section, own)

    def save(self, root: Path) -> None:
        """An interruption leaves the earlier file whole."""
        draft = (root / STORED).with_suffix(".draft")
        draft.write_text(json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n", "utf-8")
        draft.replace(root / STORED)

    @staticmethod
    def load(root: Path) -> "Results":
        stored = json.loads((root / STORED).read_text("utf-8"))
        stored["sections"] = {
            section: {name: Outcome(**outcome) for name, outcome in outcomes.items()}
            for section, outcomes in stored["sections"].items()
        }
        return Results(**stored)
