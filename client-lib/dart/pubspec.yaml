name: push_relay
description: Appwrite Push for Dart and Flutter apps on Linux, also while they are closed.
version: 0.3.0
publish_to: none

environment:
  sdk: ^3.7.0
