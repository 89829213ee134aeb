"""Where the source tree and the programs under test are."""

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PUSH_RELAY_BUILD", SOURCE / "build")).resolve()

DAEMON = BUILD / "daemon/push-relayd"
COMMAND = BUILD / "tools/cli/push-relay"
BROKER = BUILD / "tools/broker/push-relay-broker"
