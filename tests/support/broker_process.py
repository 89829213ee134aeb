"""The process of a local broker, and its control socket. Tests use `broker.Broker`."""

import http.client
import json
import socket
import subprocess
import tempfile
from pathlib import Path

from .waiting import WAIT_TIMEOUT


class _ControlConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("localhost")
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(WAIT_TIMEOUT)
        self.sock.connect(str(path))


class BrokerProcess:
    """A running broker.

    endpoint         http(s)://127.0.0.1:PORT/v1, for REST calls
    push_endpoint    ws(s)://127.0.0.1:PORT/v1 (also `url`)
    mqtt_endpoint    mqtt(s)://127.0.0.1:PORT
    ca_file          its certificate, for 127.0.0.1, localhost and push.localhost; None without TLS
    api_key_file     holds `api_key`, for X-Appwrite-Key
    server_key_file  holds `server_key`, which signs the JWT of a per-device publisher
    """

    def __init__(self, program, *, tls=False, project="shop", arguments=(), env=None):
        # Not the test's own folder, whose path may be too long for a socket.
        self._folder = tempfile.TemporaryDirectory(prefix="broker-")
        self.folder = Path(self._folder.name)
        command = [program, "--json", "--port=0", "--mqtt-port=0", f"--project={project}"]
        command += [f"--state-dir={self.folder}", *(["--tls"] if tls else []), *arguments]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, env=env)
        line = self.process.stdout.readline()
        assert line, f"the broker did not start (exit status {self.process.wait()})"
        self.details = json.loads(line)

        self.project = project
        self.endpoint = self.details["endpoint"]
        self.url = self.push_endpoint = self.details["push-endpoint"]
        self.mqtt_endpoint = self.details["mqtt-endpoint"]
        self.port = self.details["port"]
        self.mqtt_port = self.details["mqtt-port"]
        self.ca_file = Path(self.details["ca-file"]) if tls else None
        self.api_key_file = Path(self.details["api-key-file"])
        self.api_key = self.api_key_file.read_text().strip()
        self.server_key_file = Path(self.details["server-key-file"])
        self.server_key = self.server_key_file.read_text().strip()

    def close(self):
        """Ends the process, which must exit cleanly: a sanitizer's report fails the test."""
        if self.process.returncode is None:
            self.process.terminate()
            self.process.communicate(timeout=WAIT_TIMEOUT)
        self._folder.cleanup()
        assert self.process.returncode == 0, f"the broker exited with {self.process.returncode}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def control(self, command, /, **arguments):
        """One call of the control API. Arguments that are None are left out."""
        body = {key.replace("_", "-"): v for key, v in arguments.items() if v is not None}
        connection = _ControlConnection(self.details["control-socket"])
        try:
            connection.request("POST", f"/{command}", json.dumps(body))
            response = connection.getresponse()
            answer = json.load(response)
        finally:
            connection.close()
        if response.status != 200:
            raise ValueError(answer["message"])
        return answer
