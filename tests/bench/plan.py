"""How much is measured, and the form of a result."""

from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Plan:
    runs: int = 5
    burst: int = 50_000
    single_messages: int = 500
    reconnects: int = 1_000
    tokens: int = 5_000
    joins: int = 2_000
    apps: int = 250
    settle: float = 25  # seconds: spare threads have ended, and Node.js has shrunk its heap
    watch: float = 70  # seconds: more than one keep-alive

    def medians(self, *measures):
        """Each measure gives a dict of figures. They take turns, so noise hits them alike."""
        runs = [[measure() for measure in measures] for _ in range(self.runs)]
        return [
            {name: median(result[name] for result in results) for name in results[0]}
            for results in zip(*runs, strict=True)
        ]


TRIAL = Plan(
    runs=1,
    burst=2_000,
    single_messages=50,
    reconnects=20,
    tokens=500,
    joins=50,
    apps=10,
    settle=1,
    watch=2,
)


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    other: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None  # None where there is no target


def compare(work, unit, ours, other, at_most=None):
    """A row whose target is on the ratio of our figure to the other."""
    return Row(
        work,
        f"{ours:.3g} {unit}",
        f"{other:.3g} {unit}",
        f"{ours / other:.2f}",
        f"ratio at most {at_most:.2f}" if at_most else "",
        round(ours / other, 2) <= at_most if at_most else None,
    )
