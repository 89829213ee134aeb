"""A bare MQTT 5 client for testing the local broker. It shares no code with the C codec."""

import base64
import secrets
import socket
import ssl
import struct
from types import SimpleNamespace
from urllib.parse import urlsplit

from .waiting import WAIT_TIMEOUT

KINDS = {2: "connack", 3: "publish", 4: "puback", 9: "suback", 11: "unsuback", 13: "pingresp"}
KINDS |= {14: "disconnect", 15: "auth"}
TEXT_PROPERTIES = {0x03: "content_type", 0x15: "method", 0x1F: "reason"}
NUMBER_PROPERTIES = {
    0x13: ("server_keep_alive", 2),
    0x21: ("receive_maximum", 2),
    0x27: ("maximum_packet_size", 4),
}


def text(value):
    return struct.pack("!H", len(value.encode())) + value.encode()


def sized(data):
    """The data after its length, as a variable byte integer."""
    length, prefix = len(data), b""
    while length > 127:
        prefix += bytes([length & 127 | 128])
        length >>= 7
    return prefix + bytes([length]) + data


def packet(first_byte, *fields):
    return bytes([first_byte]) + sized(b"".join(fields))


def authentication(credential, project):
    method = "appwrite-jwt" if "." in credential else "appwrite-session"
    named = b"\x26" + text("projectId") + text(project) if project else b""
    return sized(b"\x15" + text(method) + b"\x16" + text(credential) + named)


def subscription(*topics, qos=1):
    return packet(0x82, b"\0\1\0", *(text(topic) + bytes([qos]) for topic in topics))


def publication(topic, payload, packet_id=1, properties=b""):
    return packet(0x32, text(topic), struct.pack("!H", packet_id), sized(properties), payload)


class _Reader:
    def __init__(self, read):
        self.take = read

    def number(self, size):
        return int.from_bytes(self.take(size), "big")

    def length(self):
        byte = self.number(1)
        return byte if byte < 128 else byte & 127 | self.length() << 7

    def text(self):
        return self.take(self.number(2)).decode()


def _parse(first_byte, body):
    def take(size):
        taken = bytes(body[:size])
        del body[:size]
        return taken

    reader = _Reader(take)
    found = SimpleNamespace(kind=KINDS[first_byte >> 4], code=0, properties={})
    if found.kind == "connack":
        found.session_present = bool(reader.number(1))
    if found.kind == "publish":
        found.topic, found.qos, found.dup = reader.text(), first_byte >> 1 & 3, bool(first_byte & 8)
    if found.kind in {"puback", "suback", "unsuback"} or (found.kind == "publish" and found.qos):
        found.packet_id = reader.number(2)
    if found.kind in {"connack", "puback", "disconnect", "auth"}:
        found.code = reader.number(1)
    length = reader.length()
    rest = len(body) - length
    while len(body) > rest:
        key = reader.number(1)
        if key in TEXT_PROPERTIES:
            found.properties[TEXT_PROPERTIES[key]] = reader.text()
        else:
            name, size = NUMBER_PROPERTIES[key]
            found.properties[name] = reader.number(size)
    found.payload = bytes(body)
    return found


class MqttClient:
    """A socket to a ws, wss, mqtt or mqtts URL. Reading past its end raises EOFError."""

    def __init__(self, url, ca_file=None, protocol="mqtt"):
        address = urlsplit(url)
        self.socket = socket.create_connection((address.hostname, address.port), WAIT_TIMEOUT)
        if ca_file:
            context = ssl.create_default_context(cafile=ca_file)
            self.socket = context.wrap_socket(self.socket, server_hostname=address.hostname)
        self._file = self.socket.makefile("rb")
        self._unframed = bytearray()
        self._websocket = address.scheme.startswith("ws")
        self.frame_sizes = []
        if self._websocket:
            self.status = self._upgrade(address, protocol)

    def close(self):
        self._file.close()
        self.socket.close()

    def _upgrade(self, address, protocol):
        self.socket.sendall(
            f"GET {address.path} HTTP/1.1\r\nHost: {address.netloc}\r\nUpgrade: websocket\r\n"
            f"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {base64.b64encode(secrets.token_bytes(16)).decode()}\r\n"
            f"Sec-WebSocket-Protocol: {protocol}\r\n\r\n".encode()
        )
        status = int(self._file.readline().split()[1])
        while self._file.readline().strip():
            pass
        return status

    def send(self, data, opcode=2, final=True):
        """One WebSocket frame, masked with zeros; or plain bytes."""
        if self._websocket:
            size = len(data)
            if size < 126:
                length = bytes([128 | size])
            else:
                length = struct.pack(*("!BH", 254) if size < 65536 else ("!BQ", 255), size)
            data = bytes([final << 7 | opcode]) + length + bytes(4) + data
        self.socket.sendall(data)

    def _read_socket(self, size):
        try:
            data = self._file.read(size)
        except ConnectionResetError:
            data = b""
        if len(data) < size:
            raise EOFError
        return data

    def _read_frames(self, size):
        reader = _Reader(self._read_socket)
        while len(self._unframed) < size:
            opcode, length = reader.take(2)
            if opcode & 15 == 8:
                raise EOFError
            length = length if length < 126 else reader.number(2 if length == 126 else 8)
            self.frame_sizes.append(length)
            self._unframed += reader.take(length)
        data = bytes(self._unframed[:size])
        del self._unframed[:size]
        return data

    def read(self):
        """The next packet: `kind`, `code`, `properties`, `payload`, and what its kind adds."""
        reader = _Reader(self._read_frames if self._websocket else self._read_socket)
        first_byte = reader.number(1)
        return _parse(first_byte, bytearray(reader.take(reader.length())))

    def read_until(self, kind):
        """The packets before the next one of a kind, and that one."""
        before = []
        while (found := self.read()).kind != kind:
            before.append(found)
        return before, found

    def read_to_end(self):
        packets = []
        try:
            while True:
                packets.append(self.read())
        except EOFError:
            return packets

    def sync(self):
        """Returns all that the broker had queued before it read what was sent so far."""
        self.send(packet(0xC0))
        return self.read_until("pingresp")[0]

    def send_connect(self, credential, *, project="shop", username=None, **options):
        """With `username`, the credential is a password."""
        flags = (2 if options.get("clean_start") else 0) | (0xC0 if username else 0)
        header = text("MQTT") + struct.pack("!BBH", 5, flags, options.get("keep_alive", 0))
        properties = b"\0" if username else authentication(credential, project)
        login = text(username) + text(credential) if username else b""
        self.send(packet(0x10, header, properties, text(options.get("client_id", "one")), login))

    def connect(self, credential, **options):
        self.send_connect(credential, **options)
        return self.read()

    def reauthenticate(self, credential, project="shop"):
        self.send(packet(0xF0, b"\x19", authentication(credential, project)))
        return self.read()

    def subscribe(self, *topics, qos=1):
        """Returns the SUBACK's codes. What came before it is in `replayed`."""
        self.send(subscription(*topics, qos=qos))
        self.replayed, suback = self.read_until("suback")
        return list(suback.payload)

    def acknowledge(self, *messages):
        self.send(b"".join(packet(0x40, struct.pack("!H", m.packet_id)) for m in messages))
