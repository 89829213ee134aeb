"""What the tests of the push-relay command share."""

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
