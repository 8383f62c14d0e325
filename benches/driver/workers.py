"""The programs that do the timed work. Each answers a line on stdin with a line on stdout."""

import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
BENCHES = ROOT / "benches"
LANGUAGES = BENCHES / "languages"
BUILD = ROOT / "build/benches"

# The thresholds that glibc's malloc reaches in a long-running program, which help the peers.
SETTLED = {
    "GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=67108864"
}
FUSED = {"ZARR_CODEC_PIPELINE__PATH": "zarr.core.codec_pipeline.FusedCodecPipeline"}

type Command = list[str | Path]


@cache
def command(program: str) -> tuple[Command, dict[str, str]]:
    """Builds a program, and gives its command and its additions to the environment."""
    match program:
        case "C":
            library = os.environ["ZARRPLAN_LIBRARY"]
            source, built = BENCHES / "c/arrays.c", BUILD / "arrays"
            _build("cc", "-O2", f"-I{ROOT}/include", source, library, "-o", built)
            return [built], {"LD_PRELOAD": library}
        case "zarrs arrays":
            return [_cargo("zarrs-peer", "whole-program"), "arrays"], SETTLED
        case "TensorStore arrays":
            return _python("array_worker.py", "tensorstore_arrays"), SETTLED
        case "zarr arrays":
            return _python("array_worker.py", "zarr_arrays"), SETTLED
        case "zarr fused arrays":
            return _python("array_worker.py", "zarr_arrays"), SETTLED | FUSED
        case "server":
            return _python("slow_server.py"), {}
    return [LANGUAGES / program / "start"], {}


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

    def __init__(self) -> None:
        self._running: dict[str, subprocess.Popen[str]] = {}

    def ask(self, program: str, line: str) -> str:
        if program not in self._running:
            words, variables = command(program)
            self._running[program] = subprocess.Popen(
                words,
                env=os.environ | variables | {"no_proxy": "127.0.0.1"},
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
        """Stops these, or else all."""
        for program in set(programs or self._running) & set(self._running):
            self._running.pop(program).communicate()
