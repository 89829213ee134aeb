"""Prints the last line of tests/run from the logs and exit statuses of meson and pytest."""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def unit_cases(log):
    for line in log.read_text().splitlines():
        program = json.loads(line)
        results = re.findall(r"^(?:not )?ok\b.*", program.get("stdout", ""), re.MULTILINE)
        for result in results:
            if re.search(r"# (SKIP|TODO)", result):
                yield "skipped"
            else:
                yield "passed" if result.startswith("ok") else "failed"
        # A crash, a time-out or a leak at exit has no line of its own.
        if program["result"] not in ("OK", "SKIP") and all(r.startswith("ok") for r in results):
            yield "failed"


def integration_cases(log):
    outcomes = {}  # By name: a test that fails and then fails its tear-down is listed twice.
    for case in ElementTree.parse(log).iter("testcase"):
        name, tags = (case.get("classname"), case.get("name")), {child.tag for child in case}
        if tags & {"failure", "error"}:
            outcomes[name] = "failed"
        else:
            outcomes.setdefault(name, "skipped" if "skipped" in tags else "passed")
    return outcomes.values()


def count(cases, log, status):
    """A runner that failed, or left no log, counts as at least one failure."""
    counts = Counter(cases(Path(log)) if Path(log).exists() else ["failed"])
    if status != "0":
        counts["failed"] = max(counts["failed"], 1)
    return counts


if __name__ == "__main__":
    total = count(unit_cases, *sys.argv[1:3]) + count(integration_cases, *sys.argv[3:5])
    if total["skipped"]:
        print(f"Skipped: {total['skipped']}")
    print(f"{total['passed']} passed, {total['failed']} failed")
    sys.exit(1 if total["failed"] else 0)
