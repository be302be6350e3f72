"""The daemons behind an address, and whose turn it is."""

import ipaddress
import os
import random
import socket
import threading
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_LOOKUP_SECONDS = 5


@dataclass(frozen=True)
class Endpoint:
    """One daemon. `name` is the DNS name that gave its address, if any."""

    address: str
    name: str = ""

    @property
    def is_exempt_from_proxy(self) -> bool:
        """gRPC sees only the address, so it cannot tell."""
        exempt = os.environ.get("no_grpc_proxy", os.environ.get("no_proxy", ""))  # noqa: SIM112
        bypasses = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
        return bool(self.name and bypasses(self.name, {"no": exempt}))


def _name_and_port(address: str) -> tuple[str, str] | None:
    """None for what needs no lookup: a number, this host, or one of gRPC's other schemes."""
    name, _, port = address.removeprefix("dns:///").partition(":")
    if not (name and port.isdecimal()) or name in ("localhost", "unix", "unix-abstract"):
        return None
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name, port
    return None


def _look_up(address: str) -> list[Endpoint]:
    if (parts := _name_and_port(address)) is None:
        return [Endpoint(address)]
    try:
        found = socket.getaddrinfo(*parts, type=socket.SOCK_STREAM)
    except OSError:
        # A proxy may know the name. Else gRPC says that it has no address.
        return [Endpoint(address)]
    hosts = (f"[{at[0]}]" if family == socket.AF_INET6 else at[0] for family, *_, at in found)
    return [Endpoint(f"{host}:{parts[1]}", parts[0]) for host in hosts]


class Daemons:
    """Thread-safe. `connect` makes the channel to one."""

    def __init__(self, addresses: str, connect: Callable[[Endpoint], Any]) -> None:
        # gRPC has lists of its own.
        is_one = addresses.startswith(("ipv4:", "ipv6:", "unix"))
        self._addresses = [addresses] if is_one else [a.strip() for a in addresses.split(",")]
        self._connect = connect
        self._lock = threading.Lock()
        # A daemon that has left the name may still be draining a session, so its channel stays.
        self._channels: dict[Endpoint, Any] = {}
        self._endpoints: list[Endpoint] = []
        self._next_lookup = 0.0
        self._turn = random.randrange(1 << 16)
        self._closed = False

    @property
    def may_be_several(self) -> bool:
        return len(self._addresses) > 1 or _name_and_port(self._addresses[0]) is not None

    def in_turn(self, look_up: bool = False) -> list[Endpoint]:
        """All of them. Each call starts with the next."""
        if look_up or not self._endpoints or time.monotonic() >= self._next_lookup:
            found = {endpoint for address in self._addresses for endpoint in _look_up(address)}
            self._endpoints = sorted(found, key=lambda endpoint: endpoint.address)
            self._next_lookup = time.monotonic() + _LOOKUP_SECONDS
        with self._lock:
            self._turn += 1
            endpoints = self._endpoints
            first = self._turn % len(endpoints)
        return endpoints[first:] + endpoints[:first]

    def channel(self, endpoint: Endpoint) -> Any:
        with self._lock:
            if self._closed:
                raise ValueError("the client is closed")
            if endpoint not in self._channels:
                self._channels[endpoint] = self._connect(endpoint)
            return self._channels[endpoint]

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for channel in self._channels.values():
            channel.close()
