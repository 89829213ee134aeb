"""A client's life: threads, being dropped, exiting, and a sandbox without the bus permission."""

import signal

import pytest

from support import paths
from support.app import NAME
from support.desktop import Desktop
from support.library import LibraryApp
from support.waiting import until

TOPIC = "users/alice"


@pytest.fixture
def woken(desktop):
    """Tells whether the bus has been asked to start org.example.Shop."""
    mark = desktop.root / "woken"
    desktop.add_service("org.example.Shop", "/bin/sh", "-c", f"touch {mark}; exit 1")
    return mark.exists


def test_clients_live_and_die_on_a_worker_while_the_main_loop_runs(desktop, join, broker):
    app = join()
    client = LibraryApp(desktop).listen()
    client.do("work", app.id)
    ids = broker.burst(TOPIC, 200)
    assert client.wait_for("worked") == ["ok"]
    assert client.wait_for("message", 200) == ids


@pytest.mark.parametrize("ending", ["unref", "stop"])
def test_wake_works_again_once_receiving_has_ended(desktop, join, broker, woken, ending):
    join(wake=True)
    client = LibraryApp(desktop).listen()
    client.wait_for("drained")
    broker.publish(TOPIC, "heard")
    client.wait_for("message")
    client.do(ending)

    def wakes():
        broker.publish(TOPIC, "unheard")
        return woken()

    until(wakes)


def test_hundreds_of_dropped_clients_leave_no_call_waiting(desktop, join, broker):
    app = join()
    client = LibraryApp(desktop)
    client.do("churn", app.id)
    client.listen().wait_for("drained")
    broker.publish(TOPIC, "still heard")
    assert client.wait_for("message") == ["still heard"]
    assert client.seen("failed") == []


@pytest.mark.parametrize("suffix", ["", "-missing"], ids=["another", "none"])
def test_a_client_that_is_not_on_the_session_bus_receives(desktop, join, broker, suffix):
    join()
    client = LibraryApp(desktop)
    with Desktop() as other:
        client.do("session-bus", other.address + suffix)
        client.listen().wait_for("drained")
        broker.publish(TOPIC, "heard")
        assert client.wait_for("message") == ["heard"]
    assert client.seen("failed") == []


def test_a_stalled_bus_blocks_only_the_exit(desktop, join, broker):
    app = join()
    broker.publish(TOPIC, "one")
    client = LibraryApp(desktop).listen(pause=True)
    client.wait_for("message")

    desktop.bus_process.send_signal(signal.SIGSTOP)
    try:
        for word in ("clog", "return", "unref", "quit"):
            client.do(word)
    finally:
        desktop.bus_process.send_signal(signal.SIGCONT)
    client.close()
    until(lambda: app.inbox() == [])


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (
            "",
            f"access-denied: This Flatpak may not talk to Push Relay. Add --talk-name={NAME}",
        ),
        (f"{NAME}=talk", "not-installed: "),
    ],
    ids=["without", "with"],
)
def test_a_flatpak_is_told_of_the_permission_that_it_lacks(desktop, policy, expected):
    """Flatpak's proxy answers for a hidden name as this bus does for a missing one."""
    info = desktop.root / "flatpak-info"
    info.write_text(f"[Application]\nname=org.example.Shop\n[Session Bus Policy]\n{policy}\n")
    sandbox = ["bwrap", "--dev", "/dev", "--ro-bind", info, "/.flatpak-info"]
    for folder in ("/usr", "/etc", "/bin", "/lib", "/lib64", "/proc", desktop.root, paths.BUILD):
        sandbox += ["--ro-bind-try", folder, folder]

    assert LibraryApp(desktop, wrapper=sandbox).ask("status").startswith(expected)
