"""vmafc stretches, turns and cuts no picture in silence."""

import numpy as np
import pytest

from deliveries import BASE


def test_black_bars_are_warned_of_and_cut_on_request(everywhere):
    everywhere.make(
        """y4m r.y4m box.y4m -vf crop=384:160,pad=384:216:0:28
        y4m box.y4m t.y4m -vf crop=384:160; h264 t.y4m t.mp4; h264 box.y4m box.mp4"""
    )
    stretched = everywhere.score("-r box.y4m -d t.mp4")
    assert stretched.codes() == {"aspect"}
    cut = everywhere.sound(f"-r box.y4m {stretched.advice('aspect', '--crop')} -d t.mp4")
    assert cut.near(91.45)
    assert "384x160+0+28" in cut.text("cropped")
    # An encode's bars are not clean.
    assert "384x160+0+28" in everywhere.sound("-r t.y4m -d box.mp4 --crop auto").text("cropped")
    both_cut = everywhere.sound("-r box.y4m --crop auto -d box.mp4 --crop auto --frames 30-33")
    assert both_cut.details["scored_format"].startswith("384x160")


def test_bars_of_other_kinds(here):
    here.make(
        """y4m r8.y4m deep.y4m -vf pad=448:216:32:0,format=yuv420p10le
        ff -i rgb.mov -vf pad=400:240:8:12 -c:v png box.mov
        y4m r.y4m faded.y4m -vf fade=in:8:8,pad=384:256:0:20"""
    )
    assert "384x216+32+0" in here.sound("-r deep.y4m --crop auto -d d8.mp4").text("cropped")
    assert here.sound("-r box.mov --crop auto -d bt709.264").near(87.03)
    assert "384x216+0+20" in here.score("-r faded.y4m --crop auto -d d.mp4").text("cropped")
    assert "no_bars" in here.sound("-r r.y4m --crop auto -d d.mp4").codes("note")
    assert "--crop WxH" in here.run("-r <(cat r.y4m) --crop auto -d d.mp4", 255).stderr


def test_two_shapes_of_one_picture_are_scored(both):
    pair = "-r $C/seeking_480p.mp4 -d $C/seeking_288p.mp4 --frame_cnt 5"
    warned = both.score(pair)
    assert warned.codes() == {"aspect"}
    assert both.sound(f"{pair} {warned.advice('aspect', '--aspect')}").scores() == warned.scores()


@pytest.mark.parametrize("size", ["1920:1088", "1920:1082", "1928:1088"])
def test_padding_is_named_with_the_crop_that_cuts_it(both, size):
    both.make(f"y4m $C/archer_1080p_dis.y4m t.y4m -vf pad={size}")
    pair = "-r $C/archer_1080p_ref.y4m -d t.y4m"
    padded = both.score(pair)
    assert padded.codes() == {"padding"}
    assert both.sound(f"{pair} {padded.advice('padding', '--crop')}").near(65.00)


@pytest.mark.parametrize(
    "tag",
    [
        "-display_rotation 90",
        "-display_rotation 180",
        "-display_rotation 270",
        "-display_hflip",
        "-display_rotation 30",
    ],
)
def test_a_rotation_tag_on_one_input_is_named(everywhere, tag):
    everywhere.make(f"ff {tag} -i d.mp4 -c copy t.mp4")
    turned = everywhere.score("-r r.y4m -d t.mp4 --frame_cnt 10")
    assert turned.codes() == {"rotation"}
    assert everywhere.sound(f"-r r.y4m -d t.mp4 {turned.advice('rotation', '--rotate')}").near(BASE)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_tagged_source_meets_an_encode_that_was_really_turned(both, degrees):
    both.make(f"ff -display_rotation {degrees} -i d8.mp4 -c copy t.mp4; y4m t.mp4 turned.y4m")
    assert "identical" in both.sound("-r t.mp4 -d turned.y4m").codes("note")
    both.make("y4m d8.mp4 plain.y4m")
    for name in ("d8.mp4", "plain.y4m"):
        turned = both.sound(f"-r turned.y4m -d {name} --rotate {degrees} --feature psnr")
        assert {"identical", "slow_path"} <= turned.codes("note")
    if degrees == 90:
        assert "--rotate 90" in both.score("-r turned.y4m -d d8.mp4").text("rotation")


def test_a_square_picture_shows_its_turn_by_its_content(here):
    here.make(
        """y4m r8.y4m s.y4m -vf crop=216:216; h264 s.y4m s.mp4
        ff -display_rotation 90 -i s.mp4 -c copy t.mkv; y4m t.mkv turned.y4m"""
    )
    assert here.score("-r s.y4m -d t.mkv").codes() == {"rotation"}
    here.sound("-r turned.y4m -d t.mkv")


def test_a_photographs_own_orientation_is_obeyed(here):
    here.make("ff -i rgb.mov -frames:v 1 plain.jpg")
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
    plain = (here.folder / "plain.jpg").read_bytes()
    marker = b"\xff\xe1" + (len(exif) + 2).to_bytes(2, "big")
    (here.folder / "turned.jpg").write_bytes(plain[:2] + marker + exif + plain[2:])
    assert "identical" in here.sound("-r turned.jpg -d plain.jpg --rotate 270").codes("note")


INTERLACED = """
ff -r 50 -i r.y4m r50.y4m; y4m r50.y4m r25.y4m -vf framestep=2
in_turn='select=not(mod(n\\,4))+not(mod(n+1\\,4))'
y4m r50.y4m i.y4m -vf "setfield={0},separatefields,$in_turn,weave={1},setpts=N/25/TB" -r 25
h264 i.y4m i.mp4 --{0} --crf 10
"""


@pytest.mark.parametrize("order", [("tff", "top"), ("bff", "bottom")])
def test_deinterlacing_comes_near_the_progressive_source(both, order):
    both.make(INTERLACED.format(*order))
    psnr = "-n --feature psnr"
    woven = both.score(f"-r r25.y4m -d i.mp4 {psnr}")
    assert woven.codes() == {"interlaced"}
    assert woven.details["distorted"]["fields"] == order[1]
    frames = both.sound(f"-r r25.y4m -d i.mp4 --deinterlace frames {psnr}")
    assert frames.mean("psnr_y") > woven.mean("psnr_y") + 5
    assert "slow_path" in frames.codes("note")

    job = f"-r r50.y4m -d i.mp4 --deinterlace fields {psnr}"
    fields = both.sound(job).scores("psnr_y")
    assert fields[::2] == frames.scores("psnr_y")
    assert (
        both.sound(f"{job} --frames 21-30 --worst 1 --worst_dir w").scores("psnr_y")
        == fields[21:31]
    )
    # FFmpeg's best plain deinterlacer is the yardstick.
    both.make("y4m i.mp4 peer.y4m -vf bwdif")
    assert np.mean(fields) > both.sound(f"-r r50.y4m -d peer.y4m {psnr}").mean("psnr_y") - 1.5


def test_deinterlacing_leaves_a_still_picture_as_it_is(here):
    here.make("y4m r.y4m still.y4m -vf loop=-1:1 -frames:v 4; ff -i still.y4m -pix_fmt p010 t.yuv")
    flags = "-r still.y4m -d t.yuv --raw 384x216:p010 --deinterlace frames -n --feature psnr"
    assert here.sound(flags).scores("psnr_cr") == [72] * 4
