"""The messages of vmafd.proto.

They are built from its descriptor, which `./dev format` writes. Generated code would refuse every
Protobuf runtime older than its compiler.
"""

from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

_DESCRIPTORS = descriptor_pb2.FileDescriptorSet.FromString(
    resources.files("vmafd").joinpath("vmafd.binpb").read_bytes()
)
_MESSAGES: dict[str, Any] = message_factory.GetMessages(list(_DESCRIPTORS.file))

SERVICE = "/vmafd.v1.ScoringService"
Request = _MESSAGES["vmafd.v1.ScoreStreamRequest"]
Response = _MESSAGES["vmafd.v1.ScoreStreamResponse"]
HASH_BYTES = 16

# By the numbers of the enum Backend.
BACKENDS = ("auto", "cpu", "cuda")


def messages_of(method: str) -> tuple[Any, Any]:
    """The classes of its request and its response."""
    return _MESSAGES[f"vmafd.v1.{method}Request"], _MESSAGES[f"vmafd.v1.{method}Response"]
