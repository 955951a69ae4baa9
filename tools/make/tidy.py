"""Run clang-tidy in parallel on each source that a build folder compiles for the host.

A source that is compiled several times, as for each instruction set, is checked once. GPU kernels
are checked as the emulator compiles them.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GPU_COMPILERS = ("nvcc", "hipcc")
SOURCES = ("*.c", "*.cc", "*.cpp", "*.cu", "*.hip")


def host_commands(build: Path) -> dict[Path, dict[str, str]]:
    return {
        Path(entry["file"]).resolve(): entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if Path(entry["command"].split()[0]).name not in GPU_COMPILERS
    }


def passes(database: Path, source: Path) -> bool:
    # The compiler has had its say on warnings, and has flags that clang lacks.
    command = ["clang-tidy", "--quiet", f"-p={database}", "--extra-arg=-w", str(source)]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        print(run.stdout + run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    build = Path(sys.argv[1])
    commands = host_commands(build)
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(commands.values())))

    tracked = subprocess.check_output(["git", "ls-files", *SOURCES], text=True).splitlines()
    sources = [Path(name) for name in tracked if Path(name).resolve() in commands]
    sources.sort(key=lambda source: source.suffix == ".c")  # The slow ones start first.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(lambda source: passes(database, source), sources))

    print(f"clang-tidy: {passed} of {len(sources)} sources pass")
    if unbuilt := sorted(set(tracked) - set(map(str, sources))):
        print("Not compiled for the host in this build, so not checked:", *unbuilt)
    return 0 if sources and passed == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
