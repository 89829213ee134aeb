#!/usr/bin/python3
"""Prints the user's messages as they come: listen.py ENDPOINT PROJECT < session-file"""

import sys

import gi

gi.require_version("PushRelay", "1.0")
from gi.repository import GLib, PushRelay  # noqa: E402


def on_message(_client: PushRelay.Client, message: PushRelay.Message) -> None:
    print(repr(message.get_title()), message.get_data_json(), flush=True)


account = PushRelay.Account(endpoint=sys.argv[1], project=sys.argv[2], session=sys.stdin.read())
client = PushRelay.Client.new("org.example.Listen")
client.sign_in_sync(account)
client.subscribe_sync()
client.connect("message", on_message)
client.start_receiving()
GLib.MainLoop().run()
