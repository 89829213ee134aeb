#!/bin/sh
# Prints an app's messages as they come, with nothing but gdbus: listen.sh APP
# Sign the app in first, with `push-relay login --app APP`. gdbus could call SignIn too, but other
# users of the machine can read its arguments.
set -eu
app=${1:?Give the id of an app that is signed in}

relay() {
  method=$1
  shift
  gdbus call --session --dest org.pushrelay.Relay1 --object-path /org/pushrelay/Relay1 \
    --method "org.pushrelay.Relay1.$method" "$app" "$@"
}

relay Subscribe '[]' '{}' >/dev/null
while true; do
  reply=$(relay Receive "{'limit': <1>}")
  case $reply in
    '([(uint64 '*) ;;
    *) continue ;; # Nothing came within 20 seconds.
  esac
  printf '%s\n' "$reply"

  # Only now, so that a failure above loses nothing.
  id=${reply#*uint64 }
  relay Acknowledge "[${id%%,*}]" >/dev/null
done
