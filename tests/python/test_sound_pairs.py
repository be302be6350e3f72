"""A sound pair passes --strict, whatever its make, and every remark has its code."""

import json
import re
import xml.etree.ElementTree as ElementTree

import pytest

from support import ROOT

HDR = "--output-depth 10 --colorprim bt2020 --colormatrix bt2020nc --transfer"
DEEP = "y4m r8.y4m a.y4m -pix_fmt yuv420p10le;"
FILM = "ff -r 24000/1001 -i r.y4m -frames:v 16 a.y4m;"
STILL = "ff -i rgb.mov -frames:v 1 a.png;"
PSNR = "-n --feature psnr"

# The recipe, and the job.
PAIRS = {
    "anamorphic": ("y4m r8.y4m t.y4m -s 288x216; h264 t.y4m t.mp4", "-r r8.y4m -d t.mp4"),
    "anamorphic source": ("y4m r8.y4m a.y4m -s 256x216", "-r a.y4m -d d8.mp4"),
    "anamorphic, turned": (
        """y4m r8.y4m t.y4m -s 288x216; h264 t.y4m s.mp4; y4m r8.y4m a.y4m -vf transpose=cclock
        ff -display_rotation 90 -i s.mp4 -c copy t.mp4""",
        "-r a.y4m -d t.mp4",
    ),
    "a rung with a rounded side": (
        "y4m r8.y4m t.y4m -vf scale=214:120,setsar=1; h264 t.y4m t.mp4",
        "-r r8.y4m -d t.mp4",
    ),
    "a few rows more, by scaling": ("y4m r8.y4m t.y4m -s 384x224", "-r r8.y4m -d t.y4m"),
    "rotated alike": (
        """h264 r8.y4m s.mp4 --crf 5; ff -display_rotation 270 -i s.mp4 -c copy a.mov
        ff -display_rotation 270 -i d8.mp4 -c copy t.mp4""",
        "-r a.mov -d t.mp4",
    ),
    "pulldown in MP4": (FILM + "h264 a.y4m t.mp4 --pulldown 32", "-r a.y4m -d t.mp4"),
    "pulldown in MPEG-TS": (FILM + "h264 a.y4m t.ts --pulldown 32", "-r a.y4m -d t.ts"),
    "pulldown, bare": (FILM + "h264 a.y4m t.264 --pulldown 32", "-r a.y4m -d t.264"),
    "pulldown to 60 frames": (
        FILM + "h264 a.y4m t.264 --pulldown 64 --fps 60000/1001",
        "-r a.y4m -d t.264",
    ),
    "a bitstream without a rate": (
        FILM + "hevc a.y4m t.265 --no-vui-timing-info",
        "-r a.y4m -d t.265",
    ),
    "PNG and JPEG": (STILL + "ff -i a.png t.jpg", "-r a.png -d t.jpg --feature ssimulacra2"),
    "PNG and WebP": (STILL + "ff -i a.png t.webp", "-r a.png -d t.webp --pair_by_time"),
    "PNG and AVIF": (
        STILL + "ff -i a.png -pix_fmt yuv420p -c:v libsvtav1 t.avif",
        "-r a.png -d t.avif",
    ),
    "PNG and JPEG XL": (STILL + "ff -i a.png t.jxl", "-r a.png -d t.jxl"),
    "deep PNG and a palette": (
        STILL + "ff -i a.png -pix_fmt rgb48be deep.png; ff -i a.png t.gif",
        "-r deep.png -d t.gif",
    ),
    "a still and one frame of video": (
        STILL + "y4m a.png t.y4m -pix_fmt yuv420p -r 60 -frames:v 1; h264 t.y4m t.mp4",
        "-r a.png -d t.mp4",
    ),
    "animated PNG and GIF": ("ff -i rgb.mov a.apng; ff -i rgb.mov t.gif", "-r a.apng -d t.gif"),
    "animated AVIF": ("ff -i r8.y4m -c:v libsvtav1 t.avif", "-r r8.y4m -d t.avif"),
    "sRGB and BT.709": (
        """ff -i rgb.mov -vf setparams=color_trc=iec61966-2-1:color_primaries=bt709 %d.png
        h264 bt709.y4m t.mp4 --colormatrix bt709 --transfer bt709 --colorprim bt709""",
        "-r %d.png -d t.mp4",
    ),
    "PQ and PQ": (
        DEEP + f"h264 a.y4m a.mkv {HDR} smpte2084 --crf 5; hevc a.y4m t.265 {HDR} smpte2084",
        f"-r a.mkv -d t.265 {PSNR} --feature cambi=eotf=pq",
    ),
    "HLG and its untagged source": (
        DEEP + f"h264 a.y4m t.mp4 {HDR} arib-std-b67",
        f"-r a.y4m -d t.mp4 {PSNR}",
    ),
    "tagged and untagged": (
        "h264 r8.y4m a.mov --crf 5 --colormatrix bt709 --transfer bt709 --colorprim bt709",
        "-r a.mov -d d8.mp4",
    ),
    "two names for BT.601": (
        """h264 r8.y4m a.mkv --crf 5 --colormatrix bt470bg --transfer bt709
        h264 r8.y4m t.mp4 --colormatrix smpte170m --transfer smpte170m""",
        "-r a.mkv -d t.mp4",
    ),
    "ProRes and VP9": (
        "ff -i r8.y4m -c:v prores a.mov; ff -i r8.y4m -c:v libvpx-vp9 -speed 8 t.webm",
        "-r a.mov -d t.webm",
    ),
    "NTSC rates in Matroska": (
        "ff -r 30000/1001 -i r8.y4m a.y4m; h264 a.y4m t.mkv",
        "-r a.y4m -d t.mkv",
    ),
    "with sound": (
        "ff -f lavfi -i sine=d=1 -i d8.mp4 -map 0 -map 1 -c:v copy t.ts",
        "-r r8.y4m -d t.ts",
    ),
    "a fade from black, and a poor encode": (
        "y4m r.y4m a.y4m -vf fade=in:10:10; h264 a.y4m t.mp4 --crf 48",
        "-r a.y4m -d t.mp4",
    ),
    "a loop": (
        "y4m r.y4m a.y4m -vf loop=2:12; h264 a.y4m t.mp4 --crf 40 --keyint 17",
        "-r a.y4m -d t.mp4",
    ),
}


@pytest.mark.parametrize("make", PAIRS)
def test_a_sound_pair_has_no_warning(both, make):
    recipe, job = PAIRS[make]
    both.make(recipe)
    verdict = both.sound(f"{job} {'' if PSNR in job else '--feature psnr'}")
    assert verdict.mean("psnr_y") > (20 if "--crf 4" in recipe else 26)


def test_codes_stand_beside_the_texts_in_logs_and_lines(here):
    job = "-r rgb.mov -d d.mp4 --subsample 2 --crop auto"
    verdict = here.score(job)
    remarks = verdict.details["remarks"]
    for kind in ("warning", "note", "conversion"):
        texts = [remark["text"] for remark in remarks if remark["kind"] == kind]
        assert texts == verdict.details[kind + "s"] != []
    done = here.run(f"{job} --xml -o log.xml --lines lines")
    assert "[even_subsample]" in done.stderr
    log = ElementTree.parse(here.folder / "log.xml")
    assert [element.attrib for element in log.iter("remarks")] == remarks
    lines = [json.loads(line) for line in (here.folder / "lines").read_text().splitlines()]
    assert {line["code"] for line in lines if line["type"] == "warning"} == verdict.codes()
    assert lines[-1]["remarks"] == remarks
    here.sound(f"-r rgb.mov -d d.mp4 {verdict.advice('length', '--frame_cnt')}")


def test_the_manual_lists_every_code():
    header = (ROOT / "client/job/remark.h").read_text()
    codes = re.findall(r'\[\] = "(\w+)";', header)
    warnings, every_warning = header.split("namespace warning")[1].split("kAll[]")
    assert re.findall(r"\bk[A-Z]\w+", warnings) == re.findall(r"\bk[A-Z]\w+", every_warning)
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/remarks.md").read_text(), re.M)
    assert sorted(listed) == sorted(codes)
