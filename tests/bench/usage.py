"""What a running process costs, as the kernel counts it."""

import re
import time
from pathlib import Path

MB = 1024  # in the kB of /proc


def _field(path, name):
    return int(re.search(rf"^{name}:\s+(\d+)", path.read_text(), re.MULTILINE)[1])


class Usage:
    def __init__(self, pid):
        self._pid = pid
        self._proc = Path(f"/proc/{pid}")

    def cpu_seconds(self):
        # The clock id that clock_getcpuclockid(3) gives; /proc counts only in steps of 10 ms.
        return time.clock_gettime(~self._pid << 3 | 2)

    def private_dirty_mb(self):
        return _field(self._proc / "smaps_rollup", "Private_Dirty") / MB

    def peak_resident_mb(self):
        return _field(self._proc / "status", "VmHWM") / MB

    def descriptors(self):
        return len(list((self._proc / "fd").iterdir()))

    def threads(self):
        return _field(self._proc / "status", "Threads")

    def sleeps(self):
        """How often each thread has gone to sleep, which it does after each wake-up."""
        counts = {}
        for task in (self._proc / "task").iterdir():
            try:
                counts[task.name] = _field(task / "status", "voluntary_ctxt_switches")
            except (FileNotFoundError, ProcessLookupError):
                continue
        return counts


class JointUsage:
    """The sums for several processes."""

    def __init__(self, *parts):
        self._parts = parts

    def cpu_seconds(self):
        return sum(part.cpu_seconds() for part in self._parts)

    def private_dirty_mb(self):
        return sum(part.private_dirty_mb() for part in self._parts)

    def peak_resident_mb(self):
        return sum(part.peak_resident_mb() for part in self._parts)
