"""Runs the chosen cases and prints a Markdown table."""

import argparse
import dataclasses
import os
import re
import subprocess
import sys
from pathlib import Path

from support import node_package

from . import accounts, idle, publishing, traffic
from .plan import TRIAL, Plan

CASES = {
    case.__name__: case
    for case in (
        idle.idle,
        traffic.burst,
        traffic.latency,
        traffic.status,
        idle.apps,
        traffic.growth,
        traffic.topics,
        accounts.join,
        accounts.signout,
        traffic.soak,
        publishing.publish,
    )
}
HEADINGS = ("Work", "Push Relay", "Against", "Ratio", "Target", "Verdict")
WIDTHS = (58, 10, 9, 5, 18, 7)
VERDICTS = {True: "met", False: "MISSED", None: ""}


def parse_arguments():
    cases = "".join(f"\n  {name:9}{case.__doc__}" for name, case in CASES.items())
    parser = argparse.ArgumentParser(
        prog="tests/bench/run",
        description="Measures a release build against Appwrite's Web SDK, and exits 1 on a miss.",
        epilog=f"cases (default: all):{cases}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--runs", type=int, help=f"runs for each median (default: {Plan.runs})")
    parser.add_argument("--trial", action="store_true", help="tiny sizes, only to see that it runs")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"there is no case {unknown[0]}; choose from {', '.join(CASES)}")
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def describe_machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    node = subprocess.check_output(["node", "--version"], text=True).strip()
    return (
        f"{model[1] if model else os.uname().machine}, {os.cpu_count()} cores, "
        f"load {os.getloadavg()[0]:.1f}, Node.js {node}"
    )


def print_cells(cells):
    padded = (cell.ljust(width) for cell, width in zip(cells, WIDTHS, strict=True))
    print(f"| {' | '.join(padded)} |", flush=True)


def main():
    arguments = parse_arguments()
    plan = TRIAL if arguments.trial else Plan()
    plan = dataclasses.replace(plan, runs=arguments.runs or plan.runs)
    node_package.build()
    # Until a fresh build is on disk, its pages count as dirty memory of whoever runs it.
    os.sync()

    print(f"{describe_machine()}; medians of {plan.runs}\n")
    print_cells(HEADINGS)
    print_cells("-" * width for width in WIDTHS)
    missed = 0
    for name in arguments.cases or CASES:
        for row in CASES[name](plan):
            verdict = "" if arguments.trial else VERDICTS[row.met]
            print_cells((row.work, row.ours, row.other, row.ratio, row.target, verdict))
            missed += verdict == VERDICTS[False]
    return 1 if missed else 0


sys.exit(main())
