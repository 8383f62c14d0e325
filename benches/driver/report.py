"""What the readings say about each claim, as tables."""

from dataclasses import dataclass
from statistics import geometric_mean

from measure import Readings
from model import MIB, PEAK, SIZE, Claim, Family, Reading, Workload

type Results = dict[str, Readings]


@dataclass(frozen=True)
class Finding:
    claim: Claim
    subject: Reading
    others: list[tuple[str, Reading]]
    """The fastest first."""
    value: float | None


def findings(workload: Workload, results: Results) -> list[Finding]:
    readings, found = results[workload.name], []
    for claim in workload.claims:
        if subject := readings.get(claim.subject.label):
            others = [
                (run.label, readings[run.label]) for run in claim.others if run.label in readings
            ]
            others.sort(key=lambda other: other[1].time)
            # A claim about peak memory lists the peers' for comparison, and stands without them.
            can_judge = others or not claim.others or claim.measure.weighs
            other = others[0][1] if others else subject
            if claim.measure.sums:
                other = Reading(sum(reading.time for _, reading in others))
            value = claim.measure.of(subject, other)
            found.append(Finding(claim, subject, others, value if can_judge else None))
    return found


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:.{1 if value >= 9.995 else 2}f}"


def duration(seconds: float) -> str:
    units = [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
    size, unit = next(((size, unit) for size, unit in units if seconds >= size), units[-1])
    return f"{figure(seconds / size)} {unit}"


def markdown(headings: list[str], rows: list[list[str]]) -> str:
    """Aligned, so that it reads in a terminal too. A column that is empty is left out."""
    columns = [column for column in zip(headings, *rows, strict=True) if any(column[1:])]
    padded = []
    for heading, *cells in columns:
        width = max(map(len, [heading, *cells]))
        padded.append([text.ljust(width) for text in (heading, "-" * width, *cells)])
    return "".join(f"| {' | '.join(line)} |\n" for line in zip(*padded, strict=True))


def _describe(label: str, reading: Reading, claim: Claim) -> str:
    if claim.measure is SIZE:
        return f"{label} {figure((reading.stored or 0) / 1e6)} MB"
    if claim.measure.weighs:
        return f"{label} {figure((reading.peak or 0) / MIB)} MiB"
    traffic = f" ({reading.requests} requests, {figure((reading.moved or 0) / 1e6)} MB)"
    return f"{label} {duration(reading.time)}{traffic if reading.requests else ''}"


def _verdict(claim: Claim, value: float | None, bound: float | None) -> list[str]:
    if value is None:
        return ["", "", ""]
    result = figure(value) + claim.measure.unit
    if bound is None:
        return [result, "", ""]
    target = f"{'≥' if claim.measure.is_floor else '≤'} {bound:g}"
    return [result, target, "met" if claim.meets(value, bound) else "MISSED"]


def tables(families: list[Family], results: Results) -> str:
    text, verdicts = "", []
    for family in families:
        rows: list[list[str]] = []
        values = []
        for workload in family.workloads:
            for number, found in enumerate(findings(workload, results)):
                claim = found.claim
                ours = _describe(claim.subject.label, found.subject, claim)
                others = ", ".join(_describe(*other, claim) for other in found.others)
                verdict = _verdict(claim, found.value, claim.bound)
                if claim.measure is PEAK and not claim.others:
                    rows[-1][-2] = " ".join(verdict)
                else:
                    rows.append(["" if number else workload.name, ours, *verdict, "", others])
                verdicts.append((workload.name, verdict[2]))
                values += [found.value] if found.value and number < family.leading else []
        if len(values) > 1:
            verdict = _verdict(family.workloads[0].claims[0], geometric_mean(values), family.mean)
            rows.append(["geometric mean", f"of {len(values)}", *verdict, "", ""])
            verdicts.append((f"the mean of {family.name}", verdict[2]))
        headings = ["Workload", "Ours", "Result", "Target", "Met", "Memory", "Against"]
        text += f"### {family.title}\n\n{markdown(headings, rows)}\n"
    met = sum(verdict == "met" for _, verdict in verdicts)
    missed = [name for name, verdict in verdicts if verdict == "MISSED"]
    text += f"{met} of {met + len(missed)} targets met."
    return text + (f" Missed in: {', '.join(dict.fromkeys(missed))}." if missed else "")
