"""The lines of the table, with libgb's targets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import workloads
from cases import Case, Host
from features import FEATURES, VARIANTS, Feature
from libraries import PEERS

SECTIONS = {
    "fit": "Fit",
    "features": "Fit, with other features and objectives",
    "real": "Fit, on real tables",
    "train": "Bin and fit, from a host array",
    "memory": "Peak memory in training, beside the input",
    "predict": "Predict",
    "shap": "Path-dependent SHAP",
    "interactions": "Interaction values",
    "interfaces": "Through C and the command",
    "threads": "Other numbers of threads",
    "avx2": "With libgb capped to AVX2",
    "scaling": "Scaling",
    "auto": "Automatic selection, with the GPU's start",
    "limits": "Shares of the hardware's limits",
}
MEAN_TARGETS = {"fit": 3, "features": 3, "real": 3, "train": 3}

DENSE = [name for name, shape in workloads.SHAPES.items() if shape.stored == 1]
MILLION = 1_000_000
MOST_SCORED_VALUES = 200_000_000


@dataclass(frozen=True)
class Line:
    """A ratio is a rival's figure over the subject's."""

    section: str
    name: str
    case: Case
    figure: str = "seconds"
    subject: str = "libgb"
    rivals: tuple[str, ...] = ()
    target: float | None = None  # The least ratio to the best rival.
    xgboost_target: float | None = None
    base: Case | None = None  # If given, the only rival is the subject on this case.

    def needs(self) -> Iterator[tuple[Case, str]]:
        if self.base:
            yield self.base, self.subject
        for library in (self.subject, *self.rivals):
            yield self.case, library


class Lines:
    """Each private method gives the lines of a few sections."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.tables = [
            self._fit(name, name, share=4 if name in DENSE else 2) for name in workloads.SHAPES
        ]
        self.variants = [self._fit(name, feature=feature) for name, feature in VARIANTS.items()]
        self.medium = self.tables[list(workloads.SHAPES).index("medium")]
        self.shap_rows = MILLION if host.gpu else 100_000

    def all(self, real_tables: Sequence[str]) -> list[Line]:
        gpu = self.host.gpu
        lines = [
            *self._training(real_tables),
            *self._memory(),
            *self._batches(),
            *self._small_batches(),
            *self._interfaces(),
            *(self._automatic() if gpu else self._processors()),
            *self._scaling(),
            *self._limits(),
        ]
        return sorted(lines, key=lambda line: list(SECTIONS).index(line.section))

    def _training(self, real_tables: Sequence[str]) -> Iterator[Line]:
        for case in self.tables + self.variants:
            target = 5 if self.host.gpu and case.table == "tall" else 2
            yield self._line("fit", case, "fit", target=target)
            yield self._line("train", case, "train")
        for name, feature in FEATURES.items():
            case = self._fit(name, feature=feature, share=0.5)
            yield self._line("features", case, "fit", target=2)
        for name in real_tables:
            yield self._line("real", self._fit(name, name), "fit", target=2)

    def _memory(self) -> Iterator[Line]:
        for case in self.tables if self.host.gpu else self.tables + self.variants:
            if self.host.gpu:
                name = case.name.replace("fit", "device memory")
                case = replace(case, name=name, job="device memory", rounds=3, share=0, cold=True)
            yield self._line("memory", case, "peak", rivals=("xgboost",), xgboost_target=1)

    def _batches(self) -> Iterator[Line]:
        gpu = self.host.gpu
        for model in [*DENSE, "depth 3", "depth 6", "depth 12", "leaf-wise, 255"]:
            targeted = model in (*DENSE, "depth 6")
            for line in (
                self._predict(model, on_device=gpu),
                self._shap(model, on_device=gpu),
                *([self._predict(model), self._shap(model)] if gpu and model in DENSE else []),
            ):
                yield line if targeted else replace(line, target=None, xgboost_target=None)
        for model in ("medium", "depth 6"):
            case = self._score("interactions", model, self.shap_rows // 10)
            yield self._line("interactions", case, target=15 if gpu else 50)

    def _small_batches(self) -> Iterator[Line]:
        for job, one_row in (("predict", 10), ("shap", 30)):
            if not self.host.gpu:
                yield self._line(job, self._score(job, "medium", 1), xgboost_target=one_row)
            for batch in (100, 10_000):
                yield self._line(job, self._score(job, "medium", batch, self.host.gpu))
        if not self.host.gpu:
            yield self._shap("medium", MILLION)

    def _interfaces(self) -> Iterator[Line]:
        cases = [self._fit("medium, 200,000 rows", rows=200_000, share=4)]
        cases += [self._score(job, "medium", 100_000) for job in ("predict", "shap")]
        for case in cases:
            name = case.name.replace(":", " by the command, from CSV:")
            command = replace(case, name=name, interface="command")
            figure, rivals = "train" if case.trains else "seconds", ("xgboost",)
            yield Line("interfaces", name, command, figure, rivals=rivals)
        cases[1:] = [self._score("predict", "medium", MILLION), cases[2]]
        cases += [] if self.host.gpu else [self._score("shap", "medium", 1)]
        for case in cases:
            name = case.name.replace(":", " from C, against Python:")
            figure = "train" if case.trains else "seconds"
            through_c = replace(case, name=name, interface="c")
            yield Line("interfaces", name, through_c, figure, base=case)
        if not self.host.gpu:
            case = Case("predict from C: medium, 1 row", "predict", batch=1, interface="c")
            yield Line("interfaces", case.name, case, rivals=("lleaves", "tl2cgen"), target=1)

    def _processors(self) -> Iterator[Line]:
        usual = [self._line("fit", self.medium, "fit", target=2)]
        usual += [self._predict("medium"), self._shap("medium")]
        for threads in (count for count in (1, 2, 16) if count < self.host.threads):
            for line in usual:
                name = f"{line.case.name}, threads: {threads}"
                case = replace(line.case, name=name, threads=threads, share=1)
                rivals = self._rivals(case)
                yield replace(line, section="threads", name=name, case=case, rivals=rivals)
        if self.host.avx512:
            narrow = Lines(replace(self.host, avx512=False))
            for line in (usual[0], narrow._predict("medium"), narrow._shap("medium")):
                yield replace(line, section="avx2", name=line.case.name, subject="libgb-avx2")

    def _scaling(self) -> Iterator[Line]:
        rows = MILLION if self.host.gpu else 200_000
        base = self._fit("the base for scaling", rows=rows, rounds=20, share=0)
        for grown, case in {
            "rows": replace(base, rows=10 * rows),
            "columns": replace(base, columns=280),
            "trees": replace(base, rounds=200),
        }.items():
            case = replace(case, name=f"fit: ten times the {grown}")
            for figure in ("train",) if self.host.gpu else ("train", "peak"):
                name = f"ten times the {grown}: {'time' if figure == 'train' else 'memory'}"
                yield Line("scaling", name, case, figure, base=base, target=1 / 11)
        if not self.host.gpu and (threads := self.host.threads) > 1:
            case = self._fit("tall, 10 rounds", "tall", rounds=10, share=0)
            alone = replace(case, name=f"{case.name}, one thread", threads=1)
            name, target = f"tall: {threads} threads against one", 9 if threads == 16 else None
            yield Line("scaling", name, case, "fit", base=alone, target=target)

    def _automatic(self) -> Iterator[Line]:
        cases = [self._fit(name, name, share=0) for name in ("small", "medium", "multiclass")]
        cases += [self._score("predict", "medium", MILLION)]
        cases += [self._score("shap", "medium", batch) for batch in (10_000, MILLION)]
        for case in cases:
            cold = replace(case, name=f"cold {case.name}", cold=True)
            figure, forced = "train" if case.trains else "seconds", ("libgb", "libgb-cpu")
            yield Line("auto", case.name, cold, figure, "libgb-auto", forced, target=1 / 1.5)

    def _limits(self) -> Iterator[Line]:
        """The report sets each figure against those of the base, by a model of its work."""
        limits, gpu = Case("limits: medium", "limits"), self.host.gpu
        yield Line("limits", "histograms", self.medium, "fit", base=limits)
        yield Line("limits", "prediction", self._predict("medium", gpu).case, base=limits)
        yield Line("limits", "SHAP", self._shap("medium", on_device=gpu).case, base=limits)

    def _predict(self, model: str, on_device: bool = False) -> Line:
        case = self._score("predict", model, MILLION, on_device)
        if not self.host.gpu:
            return self._line(
                "predict", case, target=2, xgboost_target=7 if self.host.avx512 else 4
            )
        if on_device:
            return self._line("predict", case, target=3)
        return self._line("predict", case, rivals=("copy", "xgboost"), target=1 / 1.3)

    def _shap(self, model: str, batch: int | None = None, on_device: bool = False) -> Line:
        case = self._score("shap", model, batch or self.shap_rows, on_device)
        if self.host.gpu:
            return self._line("shap", case, xgboost_target=30)
        return self._line("shap", case, target=5, xgboost_target=120 if self.host.avx512 else 70)

    @staticmethod
    def _fit(name: str, table: str = "medium", **fields: Any) -> Case:
        return Case(f"fit: {name}", "fit", table, **fields)

    @staticmethod
    def _score(job: str, model: str, batch: int, on_device: bool = False) -> Case:
        """`model` is a workload, or a variant of `medium`."""
        table = model if model in DENSE else "medium"
        shape = workloads.SHAPES[table]
        outputs = shape.classes if job != "predict" and shape.classes > 2 else 1
        while batch * shape.columns * outputs > MOST_SCORED_VALUES:
            batch //= 10
        name = f"{job}: {model}, {batch:,} row{'s' * (batch > 1)}{' on the device' * on_device}"
        feature = VARIANTS.get(model, Feature())
        return Case(name, job, table, feature, batch=batch, on_device=on_device)

    def _line(self, section: str, case: Case, figure: str = "seconds", **fields: Any) -> Line:
        fields.setdefault("rivals", self._rivals(case))
        return Line(section, case.name.partition(": ")[2], case, figure, **fields)

    def _rivals(self, case: Case) -> tuple[str, ...]:
        """Those that are slow to load a model get only `medium`'s, at depths 6 and 8."""
        everyone = case.trains or (
            case.table == "medium" and case.feature in (Feature(), VARIANTS["depth 6"])
        )
        usual_batch = case.batch == self.shap_rows and not case.threads  # Each call takes seconds.
        return tuple(
            name
            for name, library in PEERS.items()
            if case.job in library.jobs.split()
            and ("gpu" if self.host.gpu else "cpu") in library.devices
            and (everyone or not library.slow_to_load)
            and (name != "woodelf" or usual_batch)
        )
