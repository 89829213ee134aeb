"""SignIn, SignOut, GetStatus and ListApps, with input as people paste it and get it wrong."""

import base64
import json
import stat
import urllib.parse

import pytest
from gi.repository import GLib

from support import paths
from support.app import fails
from support.waiting import until


def session_of(claims):
    return base64.b64encode(json.dumps(claims).encode()).decode()


def jwt_of(claims):
    parts = [b'{"alg":"HS256"}', json.dumps(claims).encode(), b"signature"]
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


SECRET = "hunter2"
SESSION = session_of({"id": "alice", "secret": "??>>??>>~"})
# Nothing here subscribes with this account, so nothing is ever connected to.
ACCOUNT = {"endpoint": "https://localhost/v1", "project": "shop", "session": SESSION}


def test_status_of_a_new_sign_in(app, broker):
    jwt = jwt_of({"userId": "alice", "exp": 4_000_000_000})
    status = app.sign_in(**broker.account(jwt=jwt), client_id="till-3")

    assert status == app.status()
    assert status.pop("reason", "") == ""
    assert status == {
        "state": "idle",
        "url": broker.url,
        "project": "shop",
        "user-id": "alice",
        "client-id": "till-3",
        "credential-store": "file",
        "expires": 4_000_000_000,
        "pending": 0,
        "dropped": 0,
        "muted": False,
        "muted-until": 0,
        "badge": 0,
        "missed": 0,
        "last-received": 0,
        "endpoint": "",
        "provider": "",
        "target": "",
        "target-error": "",
        "keyring-locked": False,
        "session-id": "",
        "machine-offline": False,
        "name": "",
        "uninstalled": False,
        "subscriptions": {},
    }
    assert broker.count("upgrade") == 0


@pytest.mark.parametrize(
    ("keys", "url"),
    [
        ({"endpoint": "https://localhost/v1"}, "wss://push.localhost/v1"),
        ({"endpoint": "http://localhost:8080/v1"}, "ws://push.localhost:8080/v1"),
        ({"endpoint": " HTTPS://LocalHost:443/v1/\r\n"}, "wss://push.localhost/v1"),
        ({"push-endpoint": ""}, "wss://push.localhost/v1"),
        ({"push-endpoint": "wss://localhost:8084"}, "wss://localhost:8084"),
        ({"push-endpoint": "\tWS://LOCALHOST:80/Path/ "}, "ws://localhost/Path"),
        ({"push-endpoint": "mqtts://localhost:8883/"}, "mqtts://localhost"),
        ({"push-endpoint": "mqtt://[::1]:1883"}, "mqtt://[::1]"),
    ],
)
def test_the_push_url_is_derived_and_normalised(app, keys, url):
    assert app.sign_in(**ACCOUNT | keys)["url"] == url


def test_pasted_values_name_the_same_account(broker, join):
    session = broker.session("alice")
    join("Clean", account=broker.account(session=session))
    pasted = {
        "push-endpoint": f" {broker.url.replace('ws:', 'WS:')}/\n",
        "project": "shop\r\n",
        "session": f" {urllib.parse.quote(session, safe='')}\n",
        "jwt": "",
        "client-id": " ",
    }
    join("Pasted", account=pasted)
    assert [connect.credential for connect in broker.received("connect")] == [session]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"endpoint": ""}, "endpoint"),
        ({"endpoint": "localhost/v1"}, "http"),
        ({"endpoint": "wss://localhost/v1"}, "http"),
        ({"endpoint": "https://"}, ""),
        ({"push-endpoint": "https://localhost"}, "wss"),
        ({"push-endpoint": "ws://localhost:99999"}, ""),
        ({"push-endpoint": "ws://local host/"}, ""),
        ({"push-endpoint": f"ws://alice:{SECRET}@localhost"}, ""),
        ({"endpoint": f"https://alice:{SECRET}@localhost/v1"}, ""),
        ({"project": "shop\r\nX-Other: 1"}, "project"),
        ({"project": " "}, "project"),
        ({"project": 7}, "project"),
        ({"projectId": "shop"}, "projectId"),
        ({"wake-for-credential": "yes"}, "wake-for-credential"),
        ({"session": ""}, "session"),
        ({"jwt": jwt_of({"userId": "alice"})}, "jwt"),
        ({"username": "alice", "password": "p"}, ""),
        ({"session": "", "username": "alice"}, "password"),
        ({"session": "", "password": "p"}, "username"),
        ({"session": "not base64!"}, ""),
        ({"session": session_of({"secret": "s"})}, ""),
        ({"session": session_of({"id": 7, "secret": "s"})}, ""),
        ({"session": session_of({"id": "", "secret": "s"})}, ""),
        ({"session": session_of({"id": "#", "secret": "s"})}, ""),
        ({"session": "", "jwt": "one.two"}, ""),
        ({"session": "", "jwt": jwt_of(["alice"])}, ""),
        ({"session": "", "jwt": jwt_of({"exp": 1})}, ""),
    ],
    ids=str,
)
def test_a_bad_sign_in_names_the_cause_and_changes_nothing(app, keys, named):
    before = app.sign_in(**ACCOUNT, client_id="kept")
    with fails("InvalidArgument", named) as failure:
        app.sign_in(**ACCOUNT | keys)
    assert SESSION not in failure.value.message
    assert SECRET not in failure.value.message
    assert app.status() == before


@pytest.mark.parametrize("exp", [-1, 2**63 - 1, -(2**63), 1e300, "soon", None])
def test_whether_an_odd_expiry_is_valid_is_for_the_broker(app, broker, exp):
    app.sign_in(**broker.account(jwt=jwt_of({"userId": "alice", "exp": exp})))
    with fails("NotAuthorized"):
        app.subscribe()


def test_an_empty_password_is_a_password(app):
    status = app.sign_in(push_endpoint="mqtt://localhost", username="till", password="")
    assert (status["state"], status["user-id"], status["expires"]) == ("idle", "till", 0)


def test_a_bad_app_id_is_refused(daemon):
    bad = ["", ".shop", "-shop", "a b", "org.example.Shop/", "/work", "a.b/c/d", "a.b/c d", "a.b/ü"]
    for app in map(daemon.app, bad):
        with fails("InvalidArgument"):
            app.sign_in(**ACCOUNT)
        with fails("InvalidArgument"):
            app.status()
        assert app.list_apps() == []


def test_an_unknown_app_may_only_ask_and_sign_out(app):
    assert app.status() == {"state": "signed-out"}
    app.sign_out()
    others = [app.subscribe, app.unsubscribe, app.inbox, app.acknowledge, app.withdraw]
    for method in [*others, lambda: app.set_muted(True), lambda: app.set_focused(True)]:
        with fails("NotSignedIn", app.id):
            method()
    assert app.list_apps() == []


def test_what_an_app_registered_survives_a_crash(daemon, broker, join):
    app = join(title="Orders", notify=False, wake=True, opened=True)
    app.set_muted(True)
    daemon.app("org.example.Mail/work").sign_in(**ACCOUNT)
    before = app.status()

    daemon.kill()
    daemon.start()

    until(lambda: app.status() == before)
    assert sorted(app.list_apps()) == ["org.example.Mail/work", "org.example.Shop"]


def test_the_client_id_belongs_to_the_user_and_the_state_folder(daemon, app):
    first = app.sign_in(**ACCOUNT)["client-id"]
    user, _, install_id = first.partition("-")
    assert user == "alice"
    assert len(install_id) >= 8

    app.sign_out()
    daemon.restart()
    assert app.sign_in(**ACCOUNT)["client-id"] == first

    daemon.stop()
    daemon.state.rename(daemon.state.with_name("old"))
    daemon.start()
    assert app.sign_in(**ACCOUNT)["client-id"] != first


def test_sign_out_cancels_waiting_calls_and_retries_nothing(daemon, app, broker, join):
    app.sign_in(**broker.account())
    with broker.hold("connack") as held:
        waiting = [app.begin_subscribe(), app.begin_receive()]
        held.wait()
        app.sign_out()
    for call in waiting:
        with fails("Cancelled"):
            call.result()
    assert app.status() == {"state": "signed-out"}

    daemon.restart()
    join("Mail", user="bob")
    assert [c.user for c in broker.all_connections] == ["bob"]
    assert broker.count("connect") == 2


def test_an_app_that_signs_in_again_starts_empty(broker, join):
    app = join()
    app.set_muted(True)
    broker.push("users/alice")
    app.receive()
    app.sign_out()

    status = app.sign_in(**broker.account())
    assert (status["subscriptions"], status["muted"], status["pending"]) == ({}, False, 0)
    app.subscribe()
    assert app.inbox() == []


def test_no_credential_is_given_back(stopped_daemon, broker, signals):
    daemon = stopped_daemon.start("--verbose")
    app = daemon.app()
    session, jwt, wrong = broker.session("alice"), broker.jwt("alice"), broker.wrong_jwt("alice")
    said = [app.sign_in(**broker.account(session=session)), app.subscribe()]
    said += [app.sign_in(**broker.account(jwt=jwt)), app.subscribe()]
    app.sign_in(**broker.account(jwt=wrong))
    with fails("NotAuthorized") as failure:
        app.subscribe()
    said += [failure.value.message, app.status(), signals]
    daemon.stop()

    for secret in (session, jwt, wrong):
        assert secret[-20:] not in str(said) + daemon.log


def test_state_is_private_whatever_the_umask(stopped_daemon, broker):
    app = stopped_daemon.start(umask=0).app()
    app.sign_in(**broker.account())
    app.subscribe()
    for path in [stopped_daemon.state, *stopped_daemon.state.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_properties_name_the_release(desktop, daemon):
    release = desktop.run(paths.DAEMON, "--version").stdout.split()[-1]
    assert daemon.properties() == {"Version": release, "InterfaceVersion": 3, "Connections": 0}


def test_a_value_wrapped_twice_is_a_wrong_type(app):
    with fails("InvalidArgument", "project"):
        app.sign_in(**ACCOUNT | {"project": GLib.Variant("v", GLib.Variant("s", "shop"))})
