"""The results file: a JSON object on each line, so that runs append and files concatenate."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from cases import Host, Size
from processes import Outcome


@dataclass
class Record:
    host: Host
    case: str
    library: str
    size: Size
    outcome: Outcome
    real_table: str | None
    seconds: float  # That the trial took, with all its preparation.


class Records:
    """Of two for the same host, case and library, the later counts."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.by_host: dict[Host, dict[tuple[str, str], Record]] = defaultdict(dict)
        for line in path.read_text().splitlines() if path and path.exists() else []:
            fields = json.loads(line)
            for name, kind in (("host", Host), ("size", Size), ("outcome", Outcome)):
                fields[name] = kind(**fields[name])
            self._keep(Record(**fields))

    def add(self, record: Record) -> None:
        self._keep(record)
        if self.path:
            with self.path.open("a") as file:
                print(json.dumps(asdict(record) | {"size": record.size._asdict()}), file=file)

    def _keep(self, record: Record) -> None:
        self.by_host[record.host][record.case, record.library] = record
