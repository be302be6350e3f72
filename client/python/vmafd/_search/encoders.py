"""How each encoder is run on Y4M, and how Av1an names its setting."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

FFMPEG = ("ffmpeg", "-nostdin", "-v", "error", "-y")


@dataclass(frozen=True)
class Encoder:
    """A higher value of `option` makes a cheaper encode.

    Attributes:
        command: Reads Y4M from standard input. Options follow it, then `output_option` and a path.
        zone: Av1an's name of the encoder, and the words that set a value. Empty if it has none.
    """

    command: Sequence[str]
    option: str
    lowest: float
    highest: float
    output_option: Sequence[str] = ()
    ending: str = ".mkv"
    zone: str = ""

    def command_line(self, arguments: Sequence[str], value: float, output: Path) -> list[str]:
        setting = [self.option, f"{value:g}"]
        return [*self.command, *arguments, *setting, *self.output_option, str(output)]

    @property
    def is_ffmpeg(self) -> bool:
        return self.command[0] == FFMPEG[0]


def _program(command: str, highest: int, output_option: str, ending: str, name: str) -> Encoder:
    return Encoder(
        command.split(), "--crf", 1, highest, [output_option], ending, name + " --crf {}"
    )


_PROGRAMS = {
    "x264": _program("x264 --no-progress --demuxer y4m -", 51, "--output", ".264", "x264"),
    "x265": _program("x265 --no-progress --y4m --input -", 51, "--output", ".265", "x265"),
    "svt-av1": _program("SvtAv1EncApp --progress 0 -i stdin", 63, "-b", ".ivf", "svt-av1"),
}

# FFmpeg's encoders: the option, its range, what else it needs, and the zone.
_FFMPEG_ENCODERS: dict[str, tuple[str, float, float, Sequence[str], str]] = {
    "libx264": ("-crf", 1, 51, (), "x264 --crf {}"),
    "libx265": ("-crf", 1, 51, (), "x265 --crf {}"),
    "libsvtav1": ("-crf", 1, 63, (), "svt-av1 --crf {}"),
    "libaom-av1": ("-crf", 1, 63, ("-b:v", "0"), "aom --end-usage=q --cq-level={}"),
    "libvpx-vp9": ("-crf", 1, 63, ("-b:v", "0"), "vpx --end-usage=q --cq-level={}"),
    "librav1e": ("-qp", 1, 255, (), "rav1e --quantizer {}"),
}


def find_encoder(name: str, option: str | None, between: tuple[float, float] | None) -> Encoder:
    """`name` is one of the programs above, or else of FFmpeg's encoders."""
    encoder = _PROGRAMS.get(name)
    if encoder is None:
        if name not in _FFMPEG_ENCODERS and (option is None or between is None):
            raise ValueError(
                f"for the encoder {name}, give FFmpeg's option for its quality, and its range. "
                f"These need neither: {', '.join([*_PROGRAMS, *_FFMPEG_ENCODERS])}"
            )
        usual, lowest, highest, needs, zone = _FFMPEG_ENCODERS.get(name, ("", 0, 0, (), ""))
        command = (*FFMPEG, "-f", "yuv4mpegpipe", "-i", "-", "-c:v", name, *needs)
        encoder = Encoder(command, usual, lowest, highest, zone=zone)
    if option is not None and option.lstrip("-") != encoder.option.lstrip("-"):
        option = ("-" if encoder.is_ffmpeg else "--") + option.lstrip("-")
        zone = "" if encoder.is_ffmpeg else f"{name} {option} {{}}"
        encoder = replace(encoder, option=option, zone=zone)
    return replace(encoder, lowest=between[0], highest=between[1]) if between else encoder


def failure_of(program: str, done: "subprocess.CompletedProcess[str]") -> str:
    last_words = "\n".join(done.stderr.strip().splitlines()[-5:])
    return f"{program} has failed with the status {done.returncode}: {last_words}"
