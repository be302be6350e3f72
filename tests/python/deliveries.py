"""Files as people really get them, and vmafc's verdict on them in each way that it can decode."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from peers import shell
from support import SHARED, column, is_switched_on

# `h264 IN OUT [FLAGS]` and `hevc IN OUT [FLAGS]` encode Y4M, into the container of OUT's ending.
TOOLS = f"""
C={shlex.quote(str(SHARED))}/clips
export SVT_LOG=0
ff() {{ ffmpeg -v error -nostdin -y -strict -1 "$@"; }}
y4m() {{ ff -i "$1" "${{@:3}}" -strict -1 "$2"; }}
wrap() {{ if [[ $2 == *.26? ]]; then mv "$1" "$2"; else ff -i "$1" -c copy "$2"; fi; }}
h264() {{
  local coded=coded.mkv; [[ $2 != *.264 ]] || coded=coded.264
  x264 --quiet --no-progress --threads 1 --crf 26 --keyint 12 "${{@:3}}" -o $coded "$1" 2>/dev/null
  wrap $coded "$2"
}}
hevc() {{
  x265 --log-level none --no-progress --preset ultrafast "${{@:3}}" -o coded.265 "$1" 2>/dev/null
  wrap coded.265 "$2"
}}
"""

SOURCES = """
y4m $C/seeking_480p.mp4 r.y4m -vf scale=384:216,setsar=1 -frames:v 48; h264 r.y4m d.mp4
y4m r.y4m r8.y4m -frames:v 8; h264 r8.y4m d8.mp4
ff -i r8.y4m -vf scale=in_color_matrix=bt709,format=rgb24 -c:v png rgb.mov
for m in bt709 smpte170m; do
  y4m rgb.mov $m.y4m -vf scale=out_color_matrix=$m:out_range=tv,format=yuv420p
  h264 $m.y4m $m.264 --colormatrix $m
done
"""

# The mean VMAF of r.y4m against d.mp4.
BASE = 91.36

# On a GPU, the first two ways decode with NVDEC.
BACKEND = "cuda" if is_switched_on("VMAFD_REQUIRE_GPU") else "cpu"

# Decoded in process; in a daemon; in the client, for a daemon; and by $VMAFD_FFMPEG_DIR.
WAYS = ["in_process", "packets", "frames", "program"]


def make_sources(folder):
    shell(TOOLS + SOURCES, folder)
    return list(folder.iterdir())


class Verdict:
    """Of one rendition."""

    def __init__(self, log):
        self.log, self.details = log, log["vmafd"]
        self.frames = len(log["frames"])

    def mean(self, name="vmaf"):
        return self.log["pooled_metrics"][name]["mean"]

    def near(self, value, name="vmaf"):
        """Whether the mean rounds to that, at two decimals."""
        assert self.mean(name) == pytest.approx(value, abs=0.0051)
        return True

    def scores(self, name="vmaf"):
        return column(self.log, name)

    def codes(self, kind="warning"):
        return {remark["code"] for remark in self.details["remarks"] if remark["kind"] == kind}

    def text(self, code):
        return " | ".join(r["text"] for r in self.details["remarks"] if r["code"] == code)

    def advice(self, code, flag):
        """That flag as the remark gives it, with its value."""
        return re.search(f"{flag} [^ ,;]+", self.text(code))[0]


class Bench:
    """A folder with the sources, in which a test makes its files and scores them."""

    def __init__(self, sources, folder, way, start_daemon):
        for source in sources:
            shutil.copy(source, folder)
        self.folder, self.way = folder, way
        self._vmafc = f"$VMAFC --backend {BACKEND}"
        if way in ("packets", "frames"):
            self.daemon = start_daemon(f"--backend={BACKEND}")
            self._vmafc += f" --server {self.daemon.address}"
        if way == "frames":
            self._vmafc += " --decode_locally"
        if way == "program":
            programs = shlex.quote(str(Path(shutil.which("ffmpeg")).parent))
            self._vmafc = f"env VMAFD_FFMPEG_DIR={programs} {self._vmafc}"

    def make(self, script):
        return shell(TOOLS + script, self.folder).stdout

    def run(self, flags, status=0, lead=""):
        return shell(f"{TOOLS} {lead} {self._vmafc} {flags}", self.folder, status)

    def score(self, flags, status=0, lead=""):
        done = self.run(f"{flags} --json --precision max -o -", status, lead)
        return Verdict(json.loads(done.stdout))

    def sound(self, flags, lead=""):
        """The verdict on a pair that must pass --strict."""
        return self.score(f"{flags} --strict", lead=lead)

    def read(self, name):
        return Verdict(json.loads((self.folder / name).read_text()))
