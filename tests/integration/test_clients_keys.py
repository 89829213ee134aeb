"""Each key of dbus/keys.ini is in the XML, the daemon and every client, and they have no other."""

# ruff: noqa: F811
import re

import pytest

from support import paths
from support.clients import client, start_client, table  # noqa: F401

XML = (paths.SOURCE / "dbus/org.pushrelay.Relay1.xml").read_text()
# The library reads these two by hand.
STRUCTURED = {"state": "s", "subscriptions": "a{sa{sv}}"}
# `wait` belongs to the call, and is not stored.
STORED_OPTIONS = [key for key in table("Options") if key != "wait"]


def documented(method):
    """The keys and types in the tables of a method's comment."""
    comment = re.search(rf"<!--\s+{method}:\n.*?-->", XML, re.DOTALL)[0]
    rows = re.findall(r"^ *\| (`.*?`) \| `([a-z{}]+)` \|", comment, re.MULTILINE)
    return {key: kind for keys, kind in rows for key in re.findall(r"`(.*?)`", keys)}


@pytest.mark.parametrize(
    ("owner", "method"),
    [
        ("Account", "SignIn"),
        ("Options", "Subscribe"),
        ("Button", "SetActions"),
        ("Match", "SetVisible"),
        ("Status", "GetStatus"),
    ],
)
def test_the_table_has_the_keys_of_the_xml(owner, method):
    listed = {key: row["type"] for key, row in table(owner).items()}
    assert listed | (STRUCTURED if owner == "Status" else {}) == documented(method)


def test_the_table_has_the_keys_and_defaults_of_the_daemon(join):
    status = join().status()
    (topic,) = status["subscriptions"].values()
    assert status.keys() == table("Status").keys() | STRUCTURED.keys()
    assert topic.keys() - {"state", "qos"} <= set(STORED_OPTIONS)
    for key in STORED_OPTIONS:
        assert bool(topic.get(key)) == table("Options")[key].getboolean("default", False), key


def test_each_option_reaches_the_daemon_and_comes_back(client, app, broker):
    client.sign_in(**broker.rest_account("alice"))
    for key in STORED_OPTIONS:
        is_flag = table("Options")[key]["type"] == "b"
        # A topic of its own, so that no other option holds this one.
        (topic,) = broker.add_joinable_topics([f"about-{key}"])
        for value in (True, False) if is_flag else ("Text",):
            client.set_subscriptions(topic, **{key: value}, wait=False)
            assert app.subscriptions()[topic][key] == value, key
            assert client.status()[1][client.name(key)] == value, key


def test_each_key_of_the_status_has_the_daemons_value(client, app, broker):
    client.sign_in(**broker.rest_account("alice") | {"client-id": "till-7"})
    client.set_subscriptions(*broker.add_joinable_topics(["news"]), join=True)
    client.call("set_badge", 7)
    expected, (status, _) = app.status(), client.status()

    assert expected["client-id"] == "till-7"
    for key in table("Status"):
        assert client.name(key) in status, key
        # The times are all unset here, and test_clients_calls.py checks their units.
        assert (status[client.name(key)] or None) == (expected[key] or None), key
