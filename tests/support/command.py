"""What the tests of the push-relay command share."""

import os
import subprocess
import sys

from .waiting import WAIT_TIMEOUT

DEFAULT_APP = "org.pushrelay.Command"
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}


def succeeds(result):
    """Returns the output of a run that exited 0 and complained of nothing."""
    __tracebackhide__ = True
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


def refused(result, *fragments, status=1):
    """Expects that exit status, no output, and each of `fragments` on standard error."""
    __tracebackhide__ = True
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    for fragment in fragments:
        assert fragment in result.stderr


def is_in_own_network(request):
    """If not, it has run the calling test again in a network namespace that has only loopback."""
    if "PUSH_RELAY_IN_OWN_NETWORK" in os.environ:
        subprocess.run(["/usr/sbin/ip", "link", "set", "lo", "up"], check=True)
        return True
    test = f"{request.path}::{request.node.name}"
    inner = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    subprocess.run(
        ["unshare", "--map-root-user", "--net", *inner],
        env=os.environ | {"PUSH_RELAY_IN_OWN_NETWORK": "1"},
        timeout=3 * WAIT_TIMEOUT,
        check=True,
    )
    return False
