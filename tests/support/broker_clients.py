"""Fixtures for the tests of the local broker itself."""

import contextlib
import functools
import http.client
import json
from types import SimpleNamespace

import pytest

from .mqtt_client import MqttClient
from .waiting import WAIT_TIMEOUT

PUSH = "/v1/messaging/messages/push"


@pytest.fixture
def dial(desktop, broker):
    """Opens a socket, to the broker's WebSocket unless given a URL."""

    def dialled(url=None, ca_file=None, **options):
        client = MqttClient(url or broker.url, ca_file, **options)
        return desktop.enter_context(contextlib.closing(client))

    return dialled


@pytest.fixture
def connect(broker, dial):
    """Returns an accepted client, alice's unless given a credential, subscribed to `topics`."""

    def connected(*topics, credential=None, url=None, **options):
        client = dial(url)
        assert client.connect(credential or broker.jwt("alice"), **options).code == 0
        if topics:
            assert client.subscribe(*topics) == [1] * len(topics)
        return client

    return connected


def call(broker, method, path, body=None, headers=(), **appwrite_headers):
    """Makes a REST call. `Key="k"` is the header X-Appwrite-Key, and bytes are sent as they are."""
    named = {"Project": broker.project} | appwrite_headers
    named = {f"X-Appwrite-{name}": value for name, value in named.items() if value}
    data = json.dumps(body) if isinstance(body, dict) else body
    connection = http.client.HTTPConnection("127.0.0.1", broker.port, timeout=WAIT_TIMEOUT)
    with contextlib.closing(connection):
        connection.request(method, path, data, named | dict(headers))
        response = connection.getresponse()
        content = response.read()
    is_json = response.headers.get_content_type() == "application/json"
    return SimpleNamespace(
        status=response.status,
        headers=response.headers,
        body=json.loads(content) if is_json and content else content,
    )


@pytest.fixture
def rest(broker):
    return functools.partial(call, broker)


def push(broker, rest, **members):
    return rest("POST", PUSH, {"messageId": "unique()"} | members, Key=broker.api_key)


def failure(answer):
    """The status and type of an error in Appwrite's form."""
    assert answer.body["code"] == answer.status
    return answer.status, answer.body["type"]
