"""The command vmafd-search."""

import argparse
import dataclasses
import json
import math
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from vmafd._errors import VmafdError
from vmafd._search.encoders import Encoder, find_encoder
from vmafd._search.guessing import Probe, Target
from vmafd._search.search import Scene, search

_USAGE = "%(prog)s SOURCE [FLAGS] [-- ARGUMENTS FOR THE ENCODER]"
_ABOUT = """Finds the highest CRF or quantiser that reaches a target. The exit status is 3 if some
scene cannot reach it, and 255 after a failure."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("vmafd-search", _USAGE, _ABOUT)
    add = parser.add_argument
    add("source", type=Path)
    add("--target", default="93", help="a mean VMAF (93), or a rule such as 'vmaf.p5>=90'")
    add("--encoder", default="x264", help="x264 (the default), x265, svt-av1, or one of FFmpeg's")
    add("--option", metavar="NAME", help="the encoder's option to search, if not its CRF")
    add("--between", nargs=2, type=float, metavar=("LOW", "HIGH"), help="its range")
    add("--step", type=float, default=1, metavar="N", help="between its values (1)")
    add("--scenes", metavar="FILE|detect", help="search each: Av1an's JSON, or first frames")
    add("--side_by_side", type=int, default=4, metavar="N", help="scenes at a time (4)")
    add("--json", type=Path, metavar="FILE", help="write the results, with every probe")
    add("--zones", type=Path, metavar="FILE", help="write the settings for Av1an's --zones")
    add("--model", action="append", default=[], metavar="SPEC", help="as for vmafc")
    add("--feature", action="append", default=[], metavar="SPEC", help="as for vmafc")
    add(
        "--vmafc",
        action="append",
        default=[],
        metavar="FLAG[=VALUE]",
        help="any other of its flags",
    )
    add("--quiet", action="store_true", help="print no progress")
    return parser


def _check_outputs(flags: argparse.Namespace, encoder: Encoder) -> None:
    """Tries now what would cost the whole search later."""
    if flags.zones and not encoder.zone:
        raise ValueError(f"Av1an has no zones for {encoder.option} of {flags.encoder}")
    taken = [flags.source, *([Path(flags.scenes)] if flags.scenes else [])]
    for output in filter(None, (flags.json, flags.zones)):
        for other in taken:
            both_exist = output.exists() and other.exists()
            if output.samefile(other) if both_exist else output.resolve() == other.resolve():
                raise ValueError(f"{output} would overwrite {other}")
        if output.is_file() or output.is_dir():
            output.open("a").close()
        elif not output.exists():
            try:
                tempfile.TemporaryFile(dir=output.parent).close()
            except OSError as error:
                raise ValueError(f"cannot write {output}: {error.strerror}") from None
        taken.append(output)


def _report(flags: argparse.Namespace, scenes: Sequence[Scene], complete: bool) -> str:
    def probe(probe: Probe) -> dict[str, object]:
        return {
            **dataclasses.asdict(probe),
            "score": None if math.isnan(probe.score) else probe.score,
        }

    listed = [
        {
            "start_frame": scene.start,
            "end_frame": scene.end,
            "best": probe(scene.best),
            "probes": [probe(tried) for tried in scene.probes],
            "warnings": scene.warnings,
        }
        for scene in sorted(scenes, key=lambda scene: scene.start)
    ]
    head = {"source": str(flags.source), "target": Target.parse(flags.target).text}
    whole = {**head, "encoder": flags.encoder, "complete": complete, "scenes": listed}
    return json.dumps(whole, indent=2) + "\n"


def _zones(encoder: Encoder, scenes: Sequence[Scene]) -> str:
    return "".join(
        f"{scene.start} {scene.end} {encoder.zone.format(f'{scene.best.value:g}')}\n"
        for scene in scenes
    )


def _say(text: str) -> None:
    sys.stderr.write(f"vmafd-search: {text}\n")


def _run(flags: argparse.Namespace, arguments: Sequence[str], found: list[Scene]) -> int:
    encoder = find_encoder(flags.encoder, flags.option, flags.between)
    _check_outputs(flags, encoder)

    def words(probe: Probe) -> str:
        setting = f"{encoder.option.lstrip('-')} {probe.value:g}"
        return f"{setting} gives {probe.score:.6g} in {probe.bytes} bytes"

    def on_probe(start: int, probe: Probe) -> None:
        if not flags.quiet:
            _say(f"{len(found)} scenes done; from frame {start}, {words(probe)}")

    scoring: dict[str, list[str | bool]] = {}
    for name, equals, value in (flag.lstrip("-").partition("=") for flag in flags.vmafc):
        scoring.setdefault(name, []).append(value if equals else True)
    scenes = search(
        flags.source,
        flags.target,
        encoder=flags.encoder,
        arguments=arguments,
        option=flags.option,
        between=flags.between,
        step=flags.step,
        scenes=flags.scenes,
        side_by_side=flags.side_by_side,
        on_probe=on_probe,
        on_scene=found.append,
        models=flags.model,
        features=flags.feature,
        **scoring,
    )
    for scene in scenes:
        verdict = "" if scene.reached else "the target cannot be reached; "
        print(f"frames {scene.start}-{scene.end - 1}: {verdict}{words(scene.best)}")
        for warning in scene.warnings:
            _say(f"warning: frames {scene.start}-{scene.end - 1}: {warning}")
    if flags.json:
        flags.json.write_text(_report(flags, scenes, complete=True))
    if flags.zones:
        flags.zones.write_text(_zones(encoder, scenes))
    return 0 if all(scene.reached for scene in scenes) else 3


def main() -> int:
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    flags = _parser().parse_args(words[:cut])
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    found: list[Scene] = []
    status = 255
    try:
        return _run(flags, words[cut + 1 :], found)
    except (VmafdError, ValueError, TypeError, OSError) as error:
        _say(str(error))
    except KeyboardInterrupt:
        status = 130
    except SystemExit:
        status = 128 + signal.SIGTERM
    if flags.json and found:
        partial = Path(f"{flags.json}.partial")
        partial.write_text(_report(flags, found, complete=False))
        _say(f"the scenes that are done are in {partial}")
    return status
