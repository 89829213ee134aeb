"""The daemon behind nginx and a proxy, with certificates and settings that change as it runs."""

import os
import re
from pathlib import Path

import pytest

from support import paths
from support.app import NAME, PATH, fails
from support.front import Nginx, Proxy, make_certificate
from support.mosquitto import free_port
from support.waiting import until

OWN = "users/alice"
DIAGNOSTICS = (NAME, PATH, "org.pushrelay.Diagnostics1")


@pytest.fixture
def nginx(desktop, broker):
    return Nginx(desktop, broker)


def sign_in(app, broker, url):
    return app.sign_in(**broker.account() | {"push-endpoint": url})


def wait_for_reason(app, words):
    def has_words():
        status = app.status()
        return status["state"] == "offline" and words in status["reason"] and status["reason"]

    return until(has_words, words)


def test_behind_nginx_the_final_slash_is_kept(nginx, app, broker):
    sign_in(app, broker, f"{nginx.start().url}/push/")
    app.subscribe()
    payload = broker.push(OWN)
    assert app.take_texts() == [payload]


def test_nginx_does_not_cut_a_quiet_connection(nginx, daemon, app, broker):
    daemon.configure(keep_alive=4)
    sign_in(app, broker, f"{nginx.start(idle_seconds=4).url}/push/")
    app.subscribe()
    broker.wait_received("pingreq", 3)
    assert broker.count("connect") == 1


@pytest.mark.parametrize(
    ("path", "cure"),
    [("/no-upgrade/", "Upgrade header"), ("/wrong/", "port and path"), ("/push/", "is running")],
)
def test_each_mistake_in_nginx_has_its_own_cure(nginx, app, broker, path, cure):
    if path == "/push/":
        nginx.upstream = free_port()
    sign_in(app, broker, nginx.start().url + path)
    with fails("Unreachable", cure):
        app.subscribe()


def test_following_the_advice_on_ca_file_leads_to_a_connection(desktop, nginx, daemon, app, broker):
    served, other = make_certificate(desktop, "served"), make_certificate(desktop, "other")
    sign_in(app, broker, f"{nginx.start(served).url}/push/")
    with fails("Unreachable", "ca-file", str(daemon.config)):
        app.subscribe()
    daemon.configure(cafile=served)
    with fails("Unreachable", "“cafile” is unknown"):
        app.subscribe()
    daemon.configure(ca_file="absent.pem")
    with fails("Unreachable", "absent.pem", "cannot be read"):
        app.subscribe()
    daemon.configure(ca_file=other)
    with fails("Unreachable", "neither the system nor", str(other)):
        app.subscribe()
    other.write_text(other.read_text() + served.read_text())
    assert app.subscribe() == [OWN]


def test_settings_count_from_the_next_connection_and_a_bad_one_is_the_default(daemon, join, broker):
    join()
    for number, (keep_alive, expected) in enumerate([(41, 41), ("soon", 60)], start=2):
        daemon.configure(keep_alive=keep_alive)
        broker.drop()
        assert broker.wait_received("connect", number)[-1].keep_alive == expected
    assert daemon.log.count("not “soon”") == 1


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [({"host": "DNS:other.invalid"}, "another host"), ({"days": -1}, "expired"), ({}, "ca-file")],
    ids=["wrong-host", "expired", "unknown-ca"],
)
def test_a_bad_certificate_is_refused_on_a_reconnect(
    desktop, nginx, daemon, app, broker, flaw, cause
):
    good, bad = make_certificate(desktop, "good"), make_certificate(desktop, "bad", **flaw)
    daemon.configure(ca_file=good)
    sign_in(app, broker, f"{nginx.start(good).url}/push/")
    app.subscribe()
    if flaw:
        daemon.configure(ca_file=bad)
    nginx.start(bad)
    wait_for_reason(app, cause)
    assert broker.count("connect") == 1


def test_a_certificate_taken_out_of_ca_file_is_refused_on_a_reconnect(
    desktop, nginx, daemon, app, broker
):
    served = make_certificate(desktop, "served")
    daemon.configure(ca_file=served)
    sign_in(app, broker, f"{nginx.start(served).url}/push/")
    app.subscribe()
    daemon.configure()
    broker.drop()
    wait_for_reason(app, "not trusted")  # Although the TLS session was resumed.
    assert broker.count("connect") == 1


def test_nor_does_a_rest_call_go_to_it(desktop, nginx, daemon, app, broker):
    served = make_certificate(desktop, "served")
    daemon.configure(ca_file=served)
    endpoint = f"https://127.0.0.1:{nginx.start(served).port}/v1"
    app.sign_in(**broker.rest_account() | {"endpoint": endpoint})
    until(lambda: app.status()["target"])
    daemon.configure()
    nginx.start(served)  # Closes the connection that the daemon has kept.
    with fails("Unreachable", "not trusted"):
        app.call("EndSession")
    assert broker.calls("DELETE") == []


def test_the_system_store_is_read_for_each_connection(desktop, nginx, daemon, app, broker):
    """In a namespace the daemon admits no caller, so its log and the broker are asked."""
    served = make_certificate(desktop, "served")
    wrong_host = make_certificate(desktop, "wrong", host="DNS:other.invalid")
    expired = make_certificate(desktop, "expired", days=-1)
    store = desktop.root / "system.pem"
    store.write_text("".join(file.read_text() for file in (served, wrong_host, expired)))
    sign_in(app, broker, f"{nginx.start(served).url}/push/")
    app.subscribe(wait=False)
    daemon.stop()

    daemon.configure(ca_file=make_certificate(desktop, "unrelated"))
    system = ["--ro-bind", store, "/etc/ssl/certs/ca-certificates.crt"]
    process = desktop.spawn("bwrap", "--dev-bind", "/", "/", *system, paths.DAEMON, "--verbose")
    broker.wait_received("subscribe")
    broker.drop()
    broker.wait_received("connect", 2)
    unknown = make_certificate(desktop, "unknown")
    for certificate, cause in [
        (wrong_host, "another host"),
        (expired, "expired on"),
        (unknown, "neither"),
    ]:
        nginx.start(certificate)
        process.wait_for_log(cause)
    assert broker.count("connect") == 2


def test_a_proxy_from_the_environment(desktop, nginx, stopped_daemon, broker):
    proxy = Proxy(desktop)
    served = make_certificate(desktop, "served", host="DNS:broker.invalid")
    url = f"wss://broker.invalid:{nginx.start(served).port}/push/"
    stopped_daemon.configure(ca_file=served)
    with_password = proxy.url.replace("//", "//ada:sesame@")
    environment = {"GIO_USE_PROXY_RESOLVER": "libproxy", "https_proxy": with_password}
    app = stopped_daemon.start(env=environment).app()
    assert desktop.bus.call(DIAGNOSTICS, "GetProxy", "s", url) == proxy.url

    sign_in(app, broker, url)
    proxy.status = 403
    with fails("Unreachable", proxy.url, "does not allow"):
        app.subscribe()
    proxy.status = 200
    assert app.subscribe() == [OWN]
    assert set(proxy.targets) == {f"broker.invalid:{nginx.port}"}
    assert "sesame" not in stopped_daemon.log


def test_it_tells_that_it_has_no_proxy(desktop, daemon):
    assert desktop.bus.call(DIAGNOSTICS, "GetProxy", "s", "wss://broker.invalid") == ""
    with fails("InvalidArgument"):
        desktop.bus.call(DIAGNOSTICS, "GetProxy", "s", "broker.invalid")


def private_kilobytes(daemon):
    rollup = Path(f"/proc/{daemon.process.pid}/smaps_rollup").read_text()
    return int(re.search(r"Private_Dirty:\s+(\d+)", rollup)[1])


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="AddressSanitizer has its own allocator")
def test_memory_is_given_back(desktop, nginx, stopped_daemon, broker):
    def settles():
        until(lambda: private_kilobytes(daemon) < at_start + 3500)

    served = make_certificate(desktop, "served")
    stopped_daemon.configure(ca_file=served)
    daemon = stopped_daemon.start(env={"G_SLICE": ""})
    app = daemon.app()
    at_start = private_kilobytes(daemon)
    account = broker.rest_account() | {"push-endpoint": f"{nginx.start(served).url}/push/"}
    app.sign_in(**account | {"endpoint": f"https://127.0.0.1:{nginx.port}/v1"})
    app.subscribe()
    until(lambda: app.status()["target"])
    settles()
    with fails("LimitExceeded"):
        app.subscribe(*(f"t{number}" for number in range(100_000)))
    settles()
