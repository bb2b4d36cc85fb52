"""What the commands give. Each list holds flat rows, so `pandas.DataFrame(report.pairs)` is a table."""

import dataclasses
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from graphstep import _html

if TYPE_CHECKING:
    from numpy.typing import NDArray

Row = TypeVar("Row")
Json = dict[str, Any]
Cause = Literal["fault", "precision", "interface", "engine"]


def from_json(kind: type[Row], json: Json, /, **given: Any) -> Row:
    """Takes each field that is not given from the key of its name. JSON spells infinities and NaN as strings."""
    for one in dataclasses.fields(kind):  # type: ignore[arg-type]
        if one.name not in given:
            value = json[one.name]
            given[one.name] = float(value) if one.type in (float, float | None) and value is not None else value
    return kind(**given)


def rows(kind: type[Row], items: list[Json]) -> list[Row]:
    return [from_json(kind, item) for item in items]


@dataclass(frozen=True)
class Culprit:
    a: list[str]
    b: list[str]
    reason: str
    cause: Cause
    source: str | None


@dataclass(frozen=True)
class Output:
    a: str
    b: str
    relative_error: float
    max_abs_error: float
    cosine: float
    top1_agreement: float | None


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    status: Literal["match", "culprit", "inherited"]
    total_error: float
    local_error: float | None
    local_db: float | None
    worst_difference: float
    tolerance: float
    effect: float | None
    precision: str
    matched_by: str
    is_output: bool
    type_a: str
    type_b: str
    nodes_a: list[str]
    nodes_b: list[str]

    @staticmethod
    def of(json: Json) -> "Pair":
        by_side = {
            f"{name}_{side}": json[key][side] for name, key in (("type", "types"), ("nodes", "nodes")) for side in "ab"
        }
        return from_json(Pair, json, **by_side)


@dataclass(frozen=True)
class Change:
    kind: str
    op: str
    a: str | None
    b: str | None
    details: list[str]


@dataclass(frozen=True)
class Probe:
    inputs: str
    outcome: str
    error: float


@dataclass(frozen=True)
class SampleScore:
    name: str
    relative_error: float
    cosine: float
    top1_agreement: float | None


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


@dataclass(frozen=True)
class DiffReport:
    """True only for a match, so `assert graphstep.diff(...)` cannot pass by accident."""

    verdict: Literal["match", "diverge", "inconclusive"]
    cause: Cause | None
    summary: str
    culprits: list[Culprit] = field(repr=False)
    outputs: list[Output] = field(repr=False)
    pairs: list[Pair] = field(repr=False)
    changes: list[Change] = field(repr=False)
    probes: list[Probe] = field(repr=False)
    samples: list[SampleScore] = field(repr=False)
    skipped: list[Skipped] = field(repr=False)
    notes: list[str] = field(repr=False)
    html: str = field(repr=False)
    json: Json = field(repr=False)

    @staticmethod
    def of(json: Json, notes: list[str], html: str) -> "DiffReport":
        sampling = json["samples"] or {"each": [], "skipped": []}
        return from_json(
            DiffReport,
            json,
            culprits=rows(Culprit, json["culprits"]),
            outputs=rows(Output, json["outputs"]),
            pairs=list(map(Pair.of, json["pairs"])),
            changes=rows(Change, json["changes"]),
            probes=rows(Probe, json["probes"]["tried"]),
            samples=rows(SampleScore, sampling["each"]),
            skipped=rows(Skipped, sampling["skipped"]),
            notes=notes + json["notes"],
            html=html,
            json=json,
        )

    @property
    def culprit(self) -> Culprit | None:
        return self.culprits[0] if self.culprits else None

    def __bool__(self) -> bool:
        return self.verdict == "match" and not self.skipped

    def remarks(self) -> list[str]:
        return [*(f"skipped the sample {one.name}: {one.reason}" for one in self.skipped), *self.notes]

    def __str__(self) -> str:
        return "\n".join([f"{self.verdict}: {self.summary}", *(f"note: {remark}" for remark in self.remarks())])

    def _repr_html_(self) -> str:
        # The summary has the reason of a single culprit.
        blamed = [(one.b, one.a, one.source, one.reason if self.culprits[1:] else None) for one in self.culprits]
        return _html.card(
            self.verdict,
            self.summary,
            self.remarks(),
            _html.table(("Culprit in B", "In A", "Python", "Why"), blamed),
            _html.plot_in(self.html),
            _html.table(
                ("Output", "Relative error", "Largest difference", "Cosine", "Top-1 agreement"),
                map(scores, self.outputs),
            ),
        )


def scores(output: Output) -> tuple[object, ...]:
    return (
        output.a,
        output.relative_error,
        output.max_abs_error,
        _html.cosine(output.cosine),
        _html.percent(output.top1_agreement),
    )


@dataclass(frozen=True)
class Region:
    name: str
    why: Literal["fault", "overflow", "rounding"]
    reason: str
    effect: float | None
    share: float
    a: list[str]
    b: list[str]


@dataclass(frozen=True)
class CurvePoint:
    widened_share: float
    regions: int
    weight_bytes: int
    relative_error: float
    db: float
    cosine: float
    top1_agreement: float | None
    meets_target: bool
    chosen: bool


@dataclass(frozen=True)
class RepairReport:
    """True unless the target was missed."""

    outcome: Literal["repaired", "unneeded", "missed"]
    summary: str
    written: list[str]
    widened: list[str] = field(repr=False)
    lists: dict[str, list[str]] = field(repr=False)
    regions: list[Region] = field(repr=False)
    before: list[Output] = field(repr=False)
    after: list[Output] = field(repr=False)
    curve: list[CurvePoint] = field(repr=False)
    notes: list[str] = field(repr=False)
    json: Json = field(repr=False)

    @staticmethod
    def of(json: Json, notes: list[str]) -> "RepairReport":
        kinds = {"regions": Region, "before": Output, "after": Output, "curve": CurvePoint}
        tables: Json = {key: rows(kind, json[key]) for key, kind in kinds.items()}
        skipped = [f"skipped the sample {one['name']}: {one['reason']}" for one in json["samples"]["skipped"]]
        return from_json(RepairReport, json, **tables, notes=skipped + notes + json["notes"], json=json)

    def __bool__(self) -> bool:
        return self.outcome != "missed"

    def __str__(self) -> str:
        return "\n".join([f"{self.outcome}: {self.summary}", *(f"note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        outputs = [
            (when, *scores(one)) for when, side in (("before", self.before), ("after", self.after)) for one in side
        ]
        return _html.card(
            self.outcome,
            self.summary,
            self.notes,
            _html.table(("Taken from A", "For", "Why"), [(one.name, one.why, one.reason) for one in self.regions]),
            _html.table(("", "Output", "Relative error", "Largest difference", "Cosine", "Top-1 agreement"), outputs),
        )


@dataclass(frozen=True)
class Stop:
    reason: Literal["finished", "nan", "inf", "breakpoint"]
    node: str | None
    message: str | None


@dataclass(frozen=True)
class RunResult:
    stop: Stop
    steps: int
    synthetic: list[str]
    outputs: "dict[str, NDArray[Any]]" = field(repr=False)
    tensors: "dict[str, NDArray[Any]]" = field(repr=False)
    notes: list[str] = field(repr=False)


@dataclass(frozen=True)
class Graph:
    format: str
    node_count: int
    parameters: int
    inputs: dict[str, str]
    outputs: dict[str, str]
    operators: dict[str, int] = field(repr=False)
    svg: str = field(repr=False)

    def _repr_html_(self) -> str:
        return _html.scrolling(f"{self.format}, {self.node_count:,} nodes, {self.parameters:,} parameters", self.svg)
