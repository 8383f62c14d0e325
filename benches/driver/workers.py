"""The programs that do the timed work. Each answers a line on stdin with a line on stdout."""

import filecmp
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
BENCHES = ROOT / "benches"
LANGUAGES = BENCHES / "languages"
BUILD = ROOT / "build/benches"
DATA = BUILD / "data"
SCRATCH = BUILD / f"scratch-{os.getpid()}"

# The thresholds that glibc's malloc reaches in a long-running program, which help the peers.
SETTLED = {
    "GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=67108864"
}

SLOW_TO_START = {"TensorStore arrays", "zarr arrays", "julia", "server"}

type Command = list[str | Path]


@cache
def library() -> str:
    """The one that ZARRPLAN_LIBRARY names, or else the release build."""
    if not (path := os.environ.get("ZARRPLAN_LIBRARY")):
        _build("make", "--silent", "-C", ROOT, "library")
        path = f"{os.environ.get('CARGO_TARGET_DIR', ROOT / 'target')}/release/libzarrplan.so"
    return str(Path(path).resolve(strict=True))


@cache
def command(program: str) -> tuple[Command, dict[str, str]]:
    """Builds a program, and gives its command and its additions to the environment."""
    match program:
        case "C":
            source, built = BENCHES / "c/arrays.c", BUILD / "arrays"
            _build("cc", "-O2", f"-I{ROOT}/include", source, library(), "-o", built)
            return [built], {"LD_PRELOAD": library()}
        case "C again":
            return command("C")
        case "ours" | "footprint":
            return [_cargo("zarrplan-bench").with_name(program)], {}
        case "Python":
            return _python("worker.py"), SETTLED
        case "HDF5":
            flags = subprocess.check_output(["pkg-config", "--libs", "hdf5"], text=True)
            return [_cargo("hdf5-peer", "release", "--", *flags.split())], SETTLED
        case "zarrs":
            return [_cargo("zarrs-peer", "whole-program")], SETTLED
        case "zarrs arrays":
            return [*command("zarrs")[0], "arrays"], SETTLED | _no_sync()
        case "TensorStore arrays":
            return _python("array_worker.py", "tensorstore_arrays"), SETTLED
        case "zarr arrays":
            return _python("array_worker.py", "zarr_arrays"), SETTLED
        case "acquire-zarr":
            packages, wanted = BUILD / "packages", BENCHES / "requirements.txt"
            if not (packages / wanted.name).exists() or not filecmp.cmp(
                wanted, packages / wanted.name
            ):
                pip = sys.executable, "-m", "pip", "--disable-pip-version-check"
                _build(*pip, "install", "-qU", "--no-deps", "--target", packages, "-r", wanted)
                shutil.copy(wanted, packages)
            variables = {"PYTHONPATH": str(packages)} | _no_sync()
            return _python("array_worker.py", "acquire_arrays"), SETTLED | variables
        case "server":
            return _python("slow_server.py", str(DATA)), {}
    return [LANGUAGES / program / "start"], {}


def _no_sync() -> dict[str, str]:
    _build("cc", "-shared", "-fPIC", BENCHES / "c/no_sync.c", "-o", BUILD / "no_sync.so")
    return {"LD_PRELOAD": str(BUILD / "no_sync.so")}


def _python(script: str, *arguments: str) -> Command:
    return [sys.executable, "-B", BENCHES / "python" / script, *arguments]


def _cargo(package: str, profile: str = "release", *linked: str) -> Path:
    options: Command = ["--manifest-path", BENCHES / "Cargo.toml", "--target-dir", BUILD]
    options += ["--locked", "--quiet", "--profile", profile, "--package", package]
    _build("cargo", "rustc" if linked else "build", *options, *linked)
    return BUILD / profile / package


def _build(*words: str | Path) -> None:
    subprocess.run(words, check=True, stdout=sys.stderr)


class Workers:
    """The running programs, each started when it is first asked."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.session = 0
        self._running: dict[str, subprocess.Popen[str]] = {}

    def next_session(self) -> None:
        """Each workload gets an empty scratch folder and, if that is cheap, new processes."""
        self.stop(*set(self._running) - SLOW_TO_START)
        shutil.rmtree(SCRATCH, ignore_errors=True)
        SCRATCH.mkdir(parents=True)
        self.session += 1

    def close(self) -> None:
        self.stop(*self._running)
        shutil.rmtree(SCRATCH, ignore_errors=True)

    def ask(self, program: str, line: str) -> str:
        if program not in self._running:
            words, variables = command(program)
            self._running[program] = subprocess.Popen(
                words,
                env=os.environ
                | variables
                | {"ZARRPLAN_LIBRARY": library(), "no_proxy": "127.0.0.1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        process = self._running[program]
        assert process.stdin and process.stdout
        print(line, file=process.stdin, flush=True)
        return process.stdout.readline() or sys.exit(f"{program} stopped: status {process.wait()}")

    def peak(self, program: str) -> int:
        """The most bytes that its process has had resident."""
        status = Path(f"/proc/{self._running[program].pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024

    def stop(self, *programs: str) -> None:
        for program in set(programs) & set(self._running):
            self._running.pop(program).communicate()
