"""The connection to a daemon, or to several."""

import logging
import random
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar

import grpc

from vmafd import _wire
from vmafd._daemons import Daemons, Endpoint
from vmafd._errors import BusyError, UnavailableError, VmafdError, from_rpc
from vmafd._frames import Format, to_wire
from vmafd._packets import Coding, coding_to_wire
from vmafd._private_daemon import PrivateDaemon
from vmafd._requests import Feature, Model, features_to_wire, models_to_wire
from vmafd._session import Session

_CAPABILITIES_SECONDS = 20
_KEEPALIVE_MILLISECONDS = 30000
_RECONNECT_MILLISECONDS = 1000
_MOST_MESSAGE_BYTES = 4 << 20
_RETRY_SECONDS = 60
_PAUSE_SECONDS = 0.5
# For each daemon of several.
_CONNECT_SECONDS = 5
_IDLE_MILLISECONDS = 60000

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Tls:
    """PEM files.

    Attributes:
        ca: The authorities to trust. None for gRPC's own list.
        cert: With `key`, this client's identity for mutual TLS.
        server_name: The name in the daemon's certificate, if it is not the address's host.
    """

    ca: str | PathLike[str] | None = None
    cert: str | PathLike[str] | None = None
    key: str | PathLike[str] | None = None
    server_name: str | None = None


@dataclass(frozen=True)
class Capabilities:
    version: str
    backend: str
    device: str
    features: Sequence[str]
    models: Sequence[str]


@dataclass(frozen=True)
class ListedSession:
    """An open session. `id` is NUMBER@ADDRESS, and `principal` its owner's name, if any."""

    id: str
    name: str
    principal: str
    peer: str
    width: int
    height: int
    renditions: int
    live_frame_rate: float
    frames: int
    age_seconds: float
    device_seconds: float


def _credentials(tls: Tls) -> Any:
    if (tls.cert is None) != (tls.key is None):
        raise ValueError("a client's certificate and its key go together")
    if tls.cert is not None:
        # gRPC would take any key, and then fail each handshake.
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(tls.cert, tls.key, "")
        except ssl.SSLError as error:
            raise ValueError(f"{tls.key} is not the key of {tls.cert}: {error}") from None
    pems = (Path(file).read_bytes() if file else None for file in (tls.ca, tls.key, tls.cert))
    return grpc.ssl_channel_credentials(*pems)


class Client:
    """Thread-safe. Closing it, or leaving its `with` block, cancels its open sessions.

    Args:
        address: HOST:PORT, or several with commas between. Sessions take turns over those, and over
            the addresses of a DNS name.
        token: The bearer token, or a function that gives it for each session.
        retry_seconds: How long `open` keeps trying while every daemon is full. The default is 60.
            If this is given, or there may be several, also while all are stopping or out of reach.
        resume: A session of frames that loses its daemon goes on with another, or with the same
            once it is back, if that takes at most `retry_seconds`. It does by default if there may
            be several.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        tls: Tls | None = None,
        token: str | Callable[[], str] | None = None,
        retry_seconds: float | None = None,
        resume: bool | None = None,
    ) -> None:
        self._daemon: PrivateDaemon | None = None
        self._address = address
        self._token = token
        self._credentials = None if tls is None else _credentials(tls)
        self._server_name = tls and tls.server_name
        self._daemons = Daemons(address, self._connect)
        self._waits = retry_seconds is not None or self._daemons.may_be_several
        self._retry_seconds = _RETRY_SECONDS if retry_seconds is None else retry_seconds
        resumes = self._daemons.may_be_several if resume is None else resume
        self._resume_seconds = self._retry_seconds if resumes else None

    @classmethod
    def local(cls, backend: Literal["auto", "cpu", "cuda"] | None = None) -> "Client":
        """Scores on this host, in a process that ends with the client or with this program.

        Args:
            backend: The default is $VMAFD_BACKEND, or else the GPU if there is one.
        """
        daemon = PrivateDaemon(backend)
        client = cls(daemon.address, token=daemon.token)
        client._daemon = daemon
        return client

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._daemons.close()
        if self._daemon is not None:
            self._daemon.stop()

    def capabilities(self) -> Capabilities:
        said = self._at_any(lambda one: self._ask(one, "GetCapabilities", _CAPABILITIES_SECONDS))
        backend = _wire.BACKENDS[said.backend]
        return Capabilities(
            said.version, backend, said.device, list(said.features), list(said.models)
        )

    def open(
        self,
        reference: Format | Coding,
        *renditions: Format | Coding,
        models: Sequence[Model | str] = (Model(),),
        features: Sequence[Feature | str] = (),
        model_scores_only: bool = False,
        scale_to: tuple[int, int] | None = None,
        scaler: Literal["bicubic", "lanczos"] = "bicubic",
        subsample: int = 1,
        backend: Literal["auto", "cpu", "cuda"] = "auto",
        live_frame_rate: float = 0,
        name: str = "",
        reference_hashes: Sequence[bytes] = (),
    ) -> Session:
        """Returns once the daemon has accepted the session.

        Args:
            renditions: Up to 16. Without any there is one, in the reference's format. An input
                with a `Coding` takes packets in place of frames.
            model_scores_only: Leaves out the features of the models, which is faster.
            scale_to: The width and height to score at, instead of the reference's.
            subsample: Only every so many frames get scores.
            backend: A daemon on another refuses the session.
            live_frame_rate: Has the daemon reserve room for that many frames a second.
            name: Names the session in the daemon's lists, and a live one in its metrics.
            reference_hashes: One for each frame of the reference, as from `hash_frames`. The daemon
                then keeps it, and a later session with the same hashes does not send it.
        """
        if any(len(hash) != _wire.HASH_BYTES for hash in reference_hashes):
            raise ValueError(f"each of the reference's hashes must have {_wire.HASH_BYTES} bytes")
        if isinstance(models, str) or isinstance(features, str):
            raise TypeError("models and features are sequences, such as ['psnr']")
        if backend not in _wire.BACKENDS:
            raise ValueError(f"the back end must be one of {_wire.BACKENDS}, not {backend!r}")
        formats = [reference, *(renditions or [reference])]
        pictures = [to_wire(f.format if isinstance(f, Coding) else f) for f in formats]
        width, height = scale_to or (0, 0)
        opening = _wire.Request(
            opening={
                "reference": pictures[0],
                "renditions": pictures[1:],
                "codings": [
                    coding_to_wire(input, format)
                    for input, format in enumerate(formats)
                    if isinstance(format, Coding)
                ],
                "models": models_to_wire(models),
                "features": features_to_wire(features),
                "model_scores_only": model_scores_only,
                "scale_to_width": width,
                "scale_to_height": height,
                "scaler": "SCALER_" + scaler.upper(),
                "subsample": subsample,
                "required_backend": _wire.BACKENDS.index(backend),
                "live_frame_rate": live_frame_rate,
                "name": name,
                "reference_hashes": b"".join(reference_hashes),
            }
        )
        if opening.ByteSize() > _MOST_MESSAGE_BYTES:
            raise BusyError(
                f"the request has {opening.ByteSize()} bytes with its models, and a daemon's limit "
                f"is {_MOST_MESSAGE_BYTES >> 20} MiB; install the models there, and name them by "
                "version",
                "RESOURCE_EXHAUSTED",
            )

        def open_at(endpoint: Endpoint) -> Session:
            start = self._starter(endpoint)
            return Session(start, opening, formats, self._address, self._resume_seconds)

        return self._at_any(open_at, opening.opening.reference_hashes)

    def sessions(self) -> list[ListedSession]:
        """Those of this client's principal on every daemon, or for an administrator all."""
        return [
            ListedSession(
                f"{said.session_id}@{endpoint.address}",
                said.name,
                said.principal,
                said.peer,
                said.width,
                said.height,
                said.rendition_count,
                said.live_frame_rate,
                said.frame_count,
                said.age_seconds,
                said.device_seconds,
            )
            for endpoint in self._daemons.in_turn(look_up=True)
            for said in self._ask(endpoint, "ListSessions", _CAPABILITIES_SECONDS).sessions
        ]

    def cancel_session(self, id: str) -> None:
        """Ends one that `sessions` has listed."""
        number, _, address = id.partition("@")
        endpoints = [one for one in self._daemons.in_turn() if one.address == address]
        if not (number.isdecimal() and endpoints):
            raise ValueError(f"{id!r} is not the id of a session at {self._address}")
        self._ask(endpoints[0], "CancelSession", _CAPABILITIES_SECONDS, session_id=int(number))

    def _at_any(self, attempt: Callable[[Endpoint], _Result], hashes: bytes = b"") -> _Result:
        """Tries every daemon, and again for as long as that may help."""
        deadline = time.monotonic() + self._retry_seconds
        endpoints = self._daemons.in_turn()
        if hashes and len(endpoints) > 1:
            with ThreadPoolExecutor(len(endpoints)) as pool:
                counts = pool.map(lambda one: self._count_kept(one, hashes), endpoints)
            endpoints.sort(key=dict(zip(endpoints, counts, strict=True)).__getitem__, reverse=True)
        has_said_so = False
        while True:
            errors: list[VmafdError] = []
            for endpoint in endpoints:
                try:
                    return attempt(endpoint)
                except (BusyError, UnavailableError) as error:
                    errors.append(error)
            # A daemon that has answered says more than one that has not.
            worst = min(errors, key=lambda e: (not e.retry_after, isinstance(e, UnavailableError)))
            is_out_of_reach = isinstance(worst, UnavailableError)
            # Clients that were refused together should not come back together.
            pause = (worst.retry_after or _PAUSE_SECONDS) * random.uniform(1, 2)
            may_pass = self._waits if is_out_of_reach else worst.retry_after is not None
            if not may_pass or time.monotonic() + pause > deadline:
                raise worst
            if is_out_of_reach and not has_said_so:
                has_said_so = True
                logging.getLogger("vmafd").warning(
                    "waiting up to %g s for a daemon: %s", self._retry_seconds, worst
                )
            time.sleep(pause)
            endpoints = self._daemons.in_turn(look_up=True)

    def _count_kept(self, endpoint: Endpoint, hashes: bytes) -> int:
        try:
            said = self._ask(endpoint, "FindReference", _CONNECT_SECONDS, reference_hashes=hashes)
        except VmafdError:
            return -1
        return int(said.kept_frame_count)

    def _ask(self, endpoint: Endpoint, method: str, seconds: float, **fields: object) -> Any:
        question, answer = _wire.messages_of(method)
        call = self._daemons.channel(endpoint).unary_unary(
            f"{_wire.SERVICE}/{method}", question.SerializeToString, answer.FromString
        )
        try:
            return call(question(**fields), metadata=self._headers(), timeout=seconds)
        except grpc.RpcError as error:
            raise from_rpc(error) from None

    def _starter(self, first: Endpoint) -> Callable[[Iterator[Any]], Any]:
        """What starts a session's calls: the first with that daemon, and later ones with each."""
        waiting = [first]

        def start(requests: Iterator[Any]) -> Any:
            if not waiting:
                waiting.extend(self._daemons.in_turn(look_up=True))
            call = self._daemons.channel(waiting.pop(0)).stream_stream(
                _wire.SERVICE + "/ScoreStream",
                _wire.Request.SerializeToString,
                _wire.Response.FromString,
            )
            return call(requests, metadata=self._headers())

        return start

    def _connect(self, endpoint: Endpoint) -> Any:
        options: list[tuple[str, int | str]] = [
            ("grpc.lb_policy_name", "round_robin"),
            ("grpc.enable_retries", 0),
            ("grpc.keepalive_time_ms", _KEEPALIVE_MILLISECONDS),
            ("grpc.keepalive_timeout_ms", _KEEPALIVE_MILLISECONDS),
            ("grpc.http2.ping_timeout_ms", _KEEPALIVE_MILLISECONDS),
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.max_reconnect_backoff_ms", _RECONNECT_MILLISECONDS),
            ("grpc.client_idle_timeout_ms", _IDLE_MILLISECONDS),
        ]
        if self._daemons.may_be_several:
            # In spite of its name, this is how long a connection may take.
            options.append(("grpc.min_reconnect_backoff_ms", 1000 * _CONNECT_SECONDS))
        if endpoint.is_exempt_from_proxy:
            options.append(("grpc.enable_http_proxy", 0))
        if self._credentials is None:
            return grpc.insecure_channel(endpoint.address, options)
        if name := self._server_name or endpoint.name:
            options.append(("grpc.ssl_target_name_override", name))
        return grpc.secure_channel(endpoint.address, self._credentials, options)

    def _headers(self) -> list[tuple[str, str]]:
        token = self._token() if callable(self._token) else self._token
        # It may be a file's text, with a byte-order mark.
        token = (token or "").removeprefix("\ufeff").strip()
        return [("authorization", "Bearer " + token)] if token else []
