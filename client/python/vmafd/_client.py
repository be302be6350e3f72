"""The connection to a daemon."""

import random
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import grpc

from vmafd import _wire
from vmafd._errors import BusyError, from_rpc
from vmafd._frames import Format, to_wire
from vmafd._packets import Coding, coding_to_wire
from vmafd._private_daemon import PrivateDaemon
from vmafd._requests import Feature, Model, features_to_wire, models_to_wire
from vmafd._session import Session

_CAPABILITIES_SECONDS = 20
_KEEPALIVE_MILLISECONDS = 30000
_RECONNECT_MILLISECONDS = 1000
_MOST_MESSAGE_BYTES = 4 << 20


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


class Client:
    """Thread-safe. Closing it, or leaving its `with` block, cancels its open sessions.

    Args:
        address: HOST:PORT. Sessions take turns over the addresses of a DNS name.
        token: The bearer token, or a function that gives it for each session.
        retry_seconds: How long `open` keeps trying while the daemon is full.
        resume: A session of frames that loses its daemon goes on with another, or with the same
            once it is back, if that takes at most `retry_seconds`.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        tls: Tls | None = None,
        token: str | Callable[[], str] | None = None,
        retry_seconds: float = 60,
        resume: bool = False,
    ) -> None:
        self._daemon: PrivateDaemon | None = None
        self._resume_seconds = retry_seconds if resume else None
        self._address = address
        self._token = token
        self._retry_seconds = retry_seconds
        options: list[tuple[str, int | str]] = [
            ("grpc.lb_policy_name", "round_robin"),
            ("grpc.enable_retries", 0),
            ("grpc.keepalive_time_ms", _KEEPALIVE_MILLISECONDS),
            ("grpc.keepalive_timeout_ms", _KEEPALIVE_MILLISECONDS),
            ("grpc.http2.ping_timeout_ms", _KEEPALIVE_MILLISECONDS),
            ("grpc.http2.max_pings_without_data", 0),
        ]
        if resume:
            options.append(("grpc.max_reconnect_backoff_ms", _RECONNECT_MILLISECONDS))
        if tls is None:
            self._channel = grpc.insecure_channel(address, options)
            return
        if (tls.cert is None) != (tls.key is None):
            raise ValueError("a client's certificate and its key go together")
        if tls.cert is not None:
            # gRPC would take any key, and then fail each handshake.
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(tls.cert, tls.key, "")
            except ssl.SSLError as error:
                raise ValueError(f"{tls.key} is not the key of {tls.cert}: {error}") from None
        if tls.server_name:
            options.append(("grpc.ssl_target_name_override", tls.server_name))
        pems = (Path(file).read_bytes() if file else None for file in (tls.ca, tls.key, tls.cert))
        self._channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(*pems), options)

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
        self._channel.close()
        if self._daemon is not None:
            self._daemon.stop()

    def capabilities(self) -> Capabilities:
        call = self._channel.unary_unary(
            _wire.SERVICE + "/GetCapabilities",
            response_deserializer=_wire.CapabilitiesResponse.FromString,
        )
        try:
            said = call(b"", metadata=self._headers(), timeout=_CAPABILITIES_SECONDS)
        except grpc.RpcError as error:
            raise from_rpc(error) from None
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
        """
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
            }
        )
        if opening.ByteSize() > _MOST_MESSAGE_BYTES:
            raise BusyError(
                f"the request has {opening.ByteSize()} bytes with its models, and a daemon's limit "
                f"is {_MOST_MESSAGE_BYTES >> 20} MiB; install the models there, and name them by "
                "version",
                "RESOURCE_EXHAUSTED",
            )
        deadline = time.monotonic() + self._retry_seconds
        while True:
            try:
                return Session(self._start, opening, formats, self._address, self._resume_seconds)
            except BusyError as error:
                if error.retry_after is None:
                    raise
                # Clients that were refused together should not come back together.
                pause = error.retry_after * random.uniform(1, 2)
                if time.monotonic() + pause > deadline:
                    raise
                time.sleep(pause)

    def _start(self, requests: Iterator[Any]) -> Any:
        call = self._channel.stream_stream(
            _wire.SERVICE + "/ScoreStream",
            _wire.Request.SerializeToString,
            _wire.Response.FromString,
        )
        return call(requests, metadata=self._headers())

    def _headers(self) -> list[tuple[str, str]]:
        token = self._token() if callable(self._token) else self._token
        # It may be a file's text, with a byte-order mark.
        token = (token or "").removeprefix("\ufeff").strip()
        return [("authorization", "Bearer " + token)] if token else []
