"""Times zarrplan beside its peers."""

import argparse
import os
import sys
from dataclasses import replace
from fnmatch import fnmatchcase
from time import perf_counter

import compressed
import copying
import numpy as np
import page
import pipelines
import planning
import transfers
from measure import measure
from model import Family, Run
from report import Results, tables
from workers import Workers


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("benches/run", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="NAME", help="workloads or families; * matches anything")
    add("--list", action="store_true", help="list the families and workloads")
    add("--ours", action="store_true", help="time only the library, and no peer")
    add(
        "--without",
        action="append",
        default=[],
        metavar="PEER",
        help="leave out a peer or a language",
    )
    add("--scale", type=float, default=1, help="multiply each extent of the stored arrays by this")
    add("--seconds", type=float, default=0.5, help="the time that the runs of a workload share")
    add("--seed", type=int, default=1, help="the seed of the boxes, indices, masks and edges")
    add("--publish", action="store_true", help="rewrite the figures of docs/performance.md")
    options = parser.parse_args()
    if options.publish and (options.ours or options.without or options.scale != 1):
        parser.error("published figures are at full scale, and against every peer")
    return options


def catalogue(scale: float, seed: int) -> list[Family]:
    rng = np.random.default_rng(seed)
    return [
        *compressed.families(scale, seed),
        pipelines.over_http(scale, seed),
        pipelines.others(scale, seed),
        pipelines.tenfold(scale),
        compressed.languages(scale, seed),
        transfers.flat(),
        transfers.from_memory(),
        transfers.from_files(),
        planning.floors(rng),
        copying.floors(),
        planning.neighbours(rng),
        copying.neighbours(),
        planning.cliffs(rng),
        copying.twins(rng),
    ]


def chosen(families: list[Family], patterns: list[str]) -> list[Family]:
    def matching(family: Family, patterns: list[str]) -> Family:
        def matches(*names: str) -> bool:
            return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)

        workloads = [each for each in family.workloads if matches(family.name, each.name)]
        # The mean of a part is shown, but not judged.
        mean = family.mean if len(workloads) == len(family.workloads) else None
        return replace(family, workloads=workloads, mean=mean)

    for pattern in patterns:
        if not any(matching(family, [pattern]).workloads for family in families):
            sys.exit(f"No workload or family is named {pattern}: see --list.")
    return [part for family in families if (part := matching(family, patterns)).workloads]


def run(families: list[Family], options: argparse.Namespace) -> Results:
    def wanted(run: Run) -> bool:
        if options.ours:
            return run.program in ("C", "C again", "ours", *compressed.LANGUAGE_NAMES)
        return run.label.split()[0] not in options.without

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    workloads = [workload for family in families for workload in family.workloads]
    start, workers, results = perf_counter(), Workers(options.seed), {}
    try:
        for number, workload in enumerate(workloads, 1):
            elapsed = perf_counter() - start
            print(f"[{number}/{len(workloads)}, {elapsed:.0f} s] {workload.name}", file=sys.stderr)
            results[workload.name] = measure(workload, workers, options.seconds, wanted)
            if options.publish:
                page.save(results)
    finally:
        workers.close()
    return results


def main() -> None:
    options = arguments()
    every = catalogue(options.scale, options.seed)
    usual = [each.name for each in every if each.name in page.PUBLISHED or not options.publish]
    families = chosen(every, options.patterns or usual)
    if options.list:
        for family in families:
            print(family.name)
            for workload in family.workloads:
                print(f"  {workload.name:24} {workload.text}")
        return
    results = run(families, options)
    print(tables(families, results))
    if options.publish:
        page.publish(every, page.save(results))


if __name__ == "__main__":
    main()
