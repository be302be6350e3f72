"""vmafc brings both inputs to one meaning of their samples, or names what differs."""

import pytest

from deliveries import BACKEND

PSNR = "--feature psnr"


def test_rgb_takes_the_other_inputs_matrix_and_range(everywhere):
    assert everywhere.sound("-r rgb.mov -d bt709.264").near(87.03)
    for matrix, levels, pixels in [
        ("bt709", "pc", "yuv444p"),
        ("smpte170m", "tv", "yuv444p10le"),
        ("bt2020nc", "tv", "yuv444p12le"),
    ]:
        scale = f"scale=out_color_matrix={matrix}:out_range={levels}:flags=bitexact+accurate_rnd"
        coded = f"-color_range {levels} -c:v ffv1 t.mkv"
        everywhere.make(f"ff -i rgb.mov -vf format=gbrp,{scale},format={pixels} {coded}")
        for pair in ("-r rgb.mov -d t.mkv", "-r t.mkv -d rgb.mov"):
            assert "identical" in everywhere.sound(f"{pair} -n {PSNR}").codes("note"), matrix


def test_an_untagged_encode_of_rgb_may_be_given_its_matrix(here):
    for flags in ("-r rgb.mov -d bt709.y4m --matrix bt709", "-r rgb.mov --matrix 1 -d bt709.y4m"):
        assert here.sound(f"{flags} {PSNR}").mean("psnr_y") == 60
    assert here.sound(f"-r rgb.mov -d smpte170m.y4m {PSNR}").mean("psnr_y") == 60


@pytest.mark.parametrize("flag", ["", "--match_range", "--match_colour"])
def test_the_same_rgb_is_identical_whatever_its_tags(everywhere, flag):
    everywhere.make("ff -i rgb.mov -c:v ffv1 a.mkv; ff -i a.mkv -c copy -colorspace bt709 t.mkv")
    same = everywhere.sound(f"-r rgb.mov -d t.mkv {PSNR} {flag}")
    assert same.near(99.68)
    assert same.mean("psnr_y") == 60


def test_the_same_grey_is_identical_as_rgb_and_as_yuv(everywhere):
    everywhere.make(
        """ff -i rgb.mov -frames:v 1 -pix_fmt gray g.png; ff -i g.png -pix_fmt rgb24 g3.png
        ff -i g.png g.pgm; ff -i g.png -pix_fmt ya8 alpha.png
        y4m g.png limited.y4m -vf scale=out_range=tv,format=yuv420p"""
    )
    for pair in ("g3.png -d g.png", "g.png -d g3.png", "g3.png -d g.pgm", "alpha.png -d g3.png"):
        same = everywhere.sound(f"-r {pair} {PSNR}")
        assert same.near(97.43)
        assert same.mean("psnr_y") == 60
    for pair in ("g.png -d limited.y4m", "limited.y4m -d g.png"):
        assert everywhere.sound(f"-r {pair} {PSNR}").mean("psnr_y") == 60


def test_a_ladder_that_needs_two_conversions_of_its_reference_is_told(both):
    both.run("-r rgb.mov -d bt709.264 -d smpte170m.264 --json -o a -o b")
    assert both.read("a").near(87.03)
    assert (both.read("a").codes(), both.read("b").codes()) == (set(), {"shared_reference"})


def test_a_matrix_that_changes_midway_is_named_and_left(everywhere):
    everywhere.make(
        "cat bt709.264 smpte170m.264 >t.264; { cat bt709.y4m; tail -n +2 smpte170m.y4m; } >t.y4m"
    )
    changing = everywhere.score("-r t.y4m -d t.264")
    assert changing.near(87.93)
    assert changing.codes() == {"colour_change"}
    assert "from bt709 to smpte170m at frame 8" in changing.text("colour_change")
    everywhere.sound("-r t.264 -d t.264")
    everywhere.sound("-r t.y4m -d t.264 --matrix bt709")

    everywhere.make("{ cat bt709.y4m; tail -n +2 bt709.y4m; } >one.y4m")
    left = everywhere.score(f"-r one.y4m -d t.264 {PSNR}").scores("psnr_y")
    matched = everywhere.sound(f"-r one.y4m -d t.264 {PSNR} --match_colour").scores("psnr_y")
    assert matched[:8] == left[:8]
    assert all(after > before for before, after in zip(left[8:], matched[8:], strict=True))


@pytest.mark.parametrize(
    ("encode", "ending"),
    [
        ("hevc $1.y4m $1.265 --colormatrix $1", "265"),
        ("ff -i $1.y4m -vf setparams=colorspace=$1 -c:v libsvtav1 -preset 12 $1.obu", "obu"),
        ("ff -i $1.y4m -vf setparams=colorspace=$1 -q:v 3 $1.m2v", "m2v"),
        ("h264 $1.y4m $1.ts --colormatrix $1", "ts"),
    ],
)
def test_a_change_shows_in_other_codecs_and_in_pipes(both, encode, ending):
    both.make(
        f"""one() {{ {encode}; }}; one bt709; one smpte170m
        cat bt709.{ending} smpte170m.{ending} >t.{ending}
        {{ cat bt709.y4m; tail -n +2 smpte170m.y4m; }} >t.y4m"""
    )
    for flags, lead in [(f"t.{ending}", ""), ("-", f"cat t.{ending} |")]:
        changing = both.score(f"-r t.y4m -d {flags}", lead=lead)
        assert "from bt709 to smpte170m at frame 8" in changing.text("colour_change")
        assert changing.codes() == {"colour_change"}


def test_a_range_that_changes_midway_is_matched_on_request(both):
    both.make(
        """y4m bt709.y4m full.y4m -vf scale=out_range=pc; h264 bt709.y4m a.264 --colormatrix bt709
        h264 full.y4m b.264 --input-range pc --range pc; cat a.264 b.264 >t.264
        { cat bt709.y4m; tail -n +2 bt709.y4m; } >t.y4m"""
    )
    changing = both.score(f"-r t.y4m -d t.264 {PSNR}")
    assert "--match_range" in changing.text("colour_change")
    matched = both.sound(f"-r t.y4m -d t.264 {PSNR} --match_range")
    assert min(matched.scores("psnr_y")) > max(changing.scores("psnr_y")[8:]) + 3


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("colour_matrix", "-vf scale=out_color_matrix=bt601"),
        ("colour_range", "-color_range pc"),
        ("colour_primaries", "-vf scale=out_primaries=bt2020"),
        ("colour_transfer", "-vf scale=out_transfer=iec61966-2-1"),
    ],
)
def test_yuv_is_converted_only_on_request(both, code, change):
    tags = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709"
    both.make(
        f"""ff -i bt709.y4m -frames:v 3 -vf format=yuv444p10le,{tags} -c:v ffv1 a.mkv
        ff -i a.mkv {change} -c:v ffv1 t.mkv"""
    )
    left = both.score(f"-r a.mkv -d t.mkv -n {PSNR}")
    assert left.codes() == {code}
    assert not left.codes("conversion")
    assert ("--match_range" if code == "colour_range" else "--match_colour") in left.text(code)
    matched = both.sound(f"-r a.mkv -d t.mkv -n {PSNR} --match_colour")
    assert matched.mean("psnr_y") > max(left.mean("psnr_y") + 6, 50)


def test_hdr_against_sdr_is_named(here):
    here.make(
        """ff -i r8.y4m -vf format=yuv420p10le,setparams=color_trc=smpte2084 -c:v ffv1 pq.mkv
        ff -i pq.mkv -vf setparams=color_trc=arib-std-b67 -c:v ffv1 hlg.mkv"""
    )
    assert here.score(f"-r pq.mkv -d hlg.mkv -n {PSNR}").codes() == {"colour_transfer"}
    untagged = here.score(f"-r pq.mkv -d d8.mp4 -n {PSNR}")
    here.sound(f"-r pq.mkv -d d8.mp4 {untagged.advice('colour_transfer', '--transfer')} -n {PSNR}")


def test_full_range_is_scaled_to_another_depth(both):
    both.make(
        """y4m $C/photo_444_odd_ref.y4m a.y4m -vf scale=out_range=pc -color_range pc
        y4m a.y4m t.y4m -pix_fmt yuv444p10le -color_range pc
        ff -i a.y4m -color_range pc -c:v ffv1 a.mkv
        y4m r8.y4m deep.y4m -pix_fmt yuv420p10le"""
    )
    for pair in ("a.y4m -d t.y4m", "t.y4m -d a.y4m", "t.y4m -d a.mkv"):
        assert both.sound(f"-r {pair} {PSNR}").near(63.68, "psnr_y")
    # Limited range keeps the shift.
    assert both.sound(f"-r r8.y4m -d deep.y4m {PSNR}").mean("psnr_y") == 72
    shifted = both.sound(f"-r a.y4m --range limited -d t.y4m --range limited {PSNR}")
    assert shifted.near(52.69, "psnr_y")
    assert both.score("-r t.y4m -d a.y4m -n --feature cambi").codes() == {"metric_setup"}
    both.sound("-r t.y4m -d a.y4m -n --feature cambi=enc_bitdepth=8")


def test_full_range_packets_are_scaled_by_the_daemon_as_by_the_client(bench_for):
    daemon = bench_for("packets")
    daemon.make(
        """y4m r8.y4m full.y4m -vf scale=out_range=pc -color_range pc
        y4m full.y4m deep.y4m -pix_fmt yuv420p10le -color_range pc
        y4m full.y4m small.y4m -vf scale=256:144 -color_range pc
        for name in full small; do h264 $name.y4m $name.mp4 --input-range pc --range pc; done"""
    )
    features = f"{PSNR} --feature cambi --feature ssimulacra2"
    decoder = "NVDEC" if BACKEND == "cuda" else "software"
    for pair, coded in (
        ("deep.y4m -d small.mp4", "distorted"),
        ("full.mp4 -d deep.y4m", "reference"),
    ):
        sent = daemon.score(f"-r {pair} {features}")
        assert sent.details[coded]["decoder"].startswith(f"{decoder}, in the daemon")
        assert (
            sent.log["frames"]
            == daemon.score(f"-r {pair} {features} --decode_locally").log["frames"]
        )
    ladder = daemon.run(f"-r full.mp4 -d deep.y4m -d small.mp4 {PSNR} --json -o a.json -o b.json")
    assert "for a ladder" in daemon.read("a.json").details["reference"]["decoder"], ladder.stderr


def test_film_grain_is_noted_and_left_out_on_request(everywhere):
    everywhere.make(
        """ff -i r8.y4m -c:v libsvtav1 -preset 10 -crf 30 -svtav1-params film-grain=30 t.mkv
        ff -i r8.y4m -c:v libsvtav1 -preset 12 clean.mkv"""
    )
    grainy = everywhere.sound("-r r8.y4m -d t.mkv --feature ssimulacra2")
    assert grainy.near(94.24)
    assert grainy.near(60.42, "ssimulacra2")
    assert "--no_film_grain" in grainy.text("film_grain")
    plain = everywhere.sound("-r r8.y4m -d t.mkv --no_film_grain --feature ssimulacra2")
    assert plain.near(94.92)
    assert plain.near(63.76, "ssimulacra2")
    assert plain.codes("note") == {"slow_path"}
    assert not everywhere.sound("-r r8.y4m -d clean.mkv").codes("note")
