"""vmafc scores the pictures that the user named, all of them, however they are packed."""

import json

import pytest

from deliveries import BASE

TWO_STREAMS = """
y4m r.y4m s.y4m -s 192x108; h264 s.y4m s.mp4
two() { ff -i s.mp4 -i d.mp4 -map 0 -map 1 -c copy "$@"; }
"""
RUNGS = (
    TWO_STREAMS
    + """
mkdir 'a?b#c %d'; two -seg_duration 0.4 m.mpd; mv m.mpd *.m4s a?b*
for name in s d; do ff -i $name.mp4 -c copy -hls_time 0.4 -hls_list_size 0 $name.m3u8; done
printf '#EXTM3U\\n' >master.m3u8
printf '#EXT-X-STREAM-INF:BANDWIDTH=%s\\n%s\\n' 200000 s.m3u8 600000 d.m3u8 >>master.m3u8
"""
)
HALVES = """
y4m r.y4m a.y4m -frames:v 24; y4m r.y4m b.y4m -vf trim=start_frame=24
for n in a b; do
  y4m $n.y4m small_$n.y4m -s 256x144; h264 $n.y4m $n.ts; h264 small_$n.y4m small_$n.ts
done
"""


def test_the_main_stream_is_scored_and_a_flag_chooses_another(everywhere):
    everywhere.make(TWO_STREAMS + "two -disposition:v:0 0 -disposition:v:1 default t.mkv")
    main = everywhere.sound("-r r.y4m -d t.mkv")
    assert main.near(BASE)
    assert "0: h264 192x108; 1: h264 384x216 (default)" in main.text("stream_chosen")
    preview = everywhere.sound("-r r.y4m -d t.mkv --stream 0")
    assert preview.scores() == everywhere.sound("-r r.y4m -d s.mp4").scores()
    assert (
        "no video stream 2, only 0:" in everywhere.run("-r r.y4m -d t.mkv --stream 2", 255).stderr
    )


def test_streams_in_other_containers_and_unclear_choices(both):
    both.make(
        TWO_STREAMS
        + """two t.ts; two -disposition:v:1 0 t.mp4
        ff -i d.mp4 -map 0 -map 0 -c copy twins.mkv
        ff -i r.y4m -frames:v 1 -s 800x450 cover.png
        ff -i cover.png -i d.mp4 -map 0 -map 1 -c copy -disposition:0 attached_pic cover.mp4"""
    )
    assert both.sound("-r r.y4m -d t.ts").near(BASE)
    assert both.sound("-r r.y4m -d -", lead="cat t.ts |").near(BASE)
    assert both.sound("-r r.y4m -d cover.mp4").near(BASE)
    # The preview is marked as the default, or the streams are alike.
    for name in ("t.mp4", "twins.mkv"):
        assert both.score(f"-r r.y4m -d {name}").codes() == {"stream_unclear"}
        assert both.sound(f"-r r.y4m -d {name} --stream 1").near(BASE)


@pytest.mark.parametrize("manifest", ["master.m3u8", "a?b*/m.mpd"])
def test_a_manifest_gives_its_top_rung_or_all(everywhere, manifest):
    everywhere.make(RUNGS)
    top = everywhere.sound(f"-r r.y4m -d {manifest}")
    assert top.near(BASE)
    flags = "--json --precision max -o log.json --strict"
    done = everywhere.run(f"-r r.y4m -d {manifest} --stream all {flags}")
    assert "(stream 0): vmaf: 64." in done.stdout
    assert everywhere.read("log.0.json").scores() == everywhere.sound("-r r.y4m -d s.mp4").scores()
    assert everywhere.read("log.1.json").scores() == top.scores()


def test_a_missing_segment_is_named(everywhere):
    everywhere.make(RUNGS + "rm d1.ts a?b*/chunk-stream1-00003.m4s")
    for flags, part in [
        ("d.m3u8", "d1.ts"),
        ("d.m3u8 --frame_cnt 30", "d1.ts"),
        ("master.m3u8", "d1.ts"),
        ("a?b*/m.mpd", "chunk-stream1-00003.m4s"),
    ]:
        assert part in everywhere.score(f"-r r.y4m -d {flags}").text("missing_part")
    everywhere.sound("-r r.y4m -d master.m3u8 --stream 0")
    everywhere.make("rm d.m3u8")
    assert "d.m3u8" in everywhere.score("-r r.y4m -d master.m3u8").text("missing_part")


def test_lost_packets_get_one_warning_and_one_score_on_any_cores(everywhere):
    everywhere.make("ff -i d.mp4 -c copy d.ts; { head -c 57340 d.ts; tail -c +57905 d.ts; } >t.ts")
    damaged = everywhere.score("-r r.y4m -d t.ts")
    assert "corrupt" in damaged.text("damage")
    for lead, flags in [("taskset -c 0", ""), ("", "--threads 1"), ("", "--threads 7")]:
        again = everywhere.score(f"-r r.y4m -d t.ts {flags}", lead=lead)
        assert again.details["remarks"] == damaged.details["remarks"]
        assert again.scores() == damaged.scores()
    if everywhere.way != "program":
        # FFmpeg on one thread gives 83.09, having decoded the frames before the key frame too.
        assert damaged.near(83.07)
        assert damaged.details["distorted"]["damaged_frames"] == "13-23"


def test_a_lost_frame_is_damage_but_a_joint_is_not(both):
    both.make(HALVES + "cat a.ts b.ts >joined.ts; ff -i d.mp4 -c copy d.ts")
    both.sound("-r r.y4m -d joined.ts")
    # Every unit of the last frame before a key frame. No other refers to it.
    data = (both.folder / "d.ts").read_bytes()
    units = [data[i : i + 188] for i in range(0, len(data), 188)]
    starts = [i for i, unit in enumerate(units) if unit[1:3] == b"\x41\x00"]
    (both.folder / "t.ts").write_bytes(b"".join(units[: starts[11]] + units[starts[12] :]))
    assert "damage" in both.score("-r r.y4m -d t.ts").codes()


def test_image_sequences(everywhere):
    everywhere.make(
        """ff -i rgb.mov %04d.png; y4m rgb.mov t.y4m -pix_fmt yuv420p; h264 t.y4m t.mp4 --fps 24
        mkdir 100%; ff -i rgb.mov -start_number 1001 100%%/shot_%d.tiff; cp 0001.png 50%d.png"""
    )
    sequence = everywhere.sound("-r %04d.png -d t.mp4")
    assert sequence.frames == 8
    assert sequence.mean() == pytest.approx(88.05, abs=0.1)
    assert sequence.details["reference"]["frame_rate"] is None
    assert everywhere.sound("-r 100%/shot_%d.tiff -d t.mp4").scores() == sequence.scores()
    assert everywhere.sound("-r %04d.png -d t.mp4 --frames 3-4").scores() == sequence.scores()[3:5]
    assert "identical" in everywhere.sound("-r 0001.png -d 50%d.png").codes("note")
    everywhere.make("rm 0006.png")
    gap = everywhere.score("-r %04d.png -d t.mp4", status=234)
    assert gap.frames == 5
    assert "'0006.png' is missing" in gap.text("incomplete")
    assert "no file matches" in everywhere.run("-r %03d.png -d t.mp4", 255).stderr


def test_the_right_value_of_an_image_sequence(both):
    both.make("ff -i rgb.mov %04d.png; y4m rgb.mov t.y4m -pix_fmt yuv420p; h264 t.y4m t.mp4")
    assert both.sound("-r %04d.png -d t.mp4").near(88.05)


def test_a_sequence_may_mix_rgb_and_grey(both):
    both.make(
        """ff -i rgb.mov -pix_fmt gray g%d.png; ff -i g%d.png -pix_fmt rgb24 c%d.png
        for i in {1..8}; do cp c$i.png m$i.png; done; cp g4.png m4.png"""
    )
    mixed = both.sound("-r c%d.png -d m%d.png -n --feature psnr")
    assert mixed.scores("psnr_y") == mixed.scores("psnr_cb") == [60] * 8


def test_the_reference_is_thinned_as_the_rate_warning_advises(everywhere):
    everywhere.make(
        """ff -r 60 -i r.y4m r60.y4m; h264 r60.y4m r60.mp4 --crf 0; h264 r60.y4m r60.264 --crf 0
        y4m r60.y4m t.y4m -vf framestep=2; h264 t.y4m t.mp4"""
    )
    by_index = everywhere.score("-r r60.y4m -d t.mp4")
    assert by_index.near(10.91)
    assert everywhere.sound("-r r60.y4m -d t.mp4 --pair_by_time").near(51.73)
    thin = by_index.advice("frame_rate", "--thin")
    thinned = everywhere.sound(f"-r r60.y4m {thin} -d t.mp4")
    assert thinned.near(92.33)
    assert thinned.frames == 24
    for reference in ("r60.mp4", "r60.264", "<(cat r60.y4m)"):
        flags = f"-r {reference} {thin} -d t.mp4 --segment_frames 6"
        assert everywhere.sound(flags).scores() == thinned.scores()
        assert everywhere.sound(flags + " --frames 13-15").scores() == thinned.scores()[13:16]


def test_thinning_keeps_the_frames_that_ffmpeg_does(both):
    both.make("ff -r 60000/1001 -i r.y4m r60.y4m; h264 r60.y4m r60.mp4 --crf 0")
    for rate, flags in [("24000/1001", ""), ("50", ""), ("20000/1001", "--frame_skip_ref 1")]:
        both.make(f"y4m r60.y4m t.y4m -vf fps={rate}")
        thinned = both.score(f"-r r60.mp4 --thin {rate} -d t.y4m {flags} -n --feature psnr")
        assert "identical" in thinned.codes("note")
        assert "slow_path" not in thinned.codes("note")
        assert thinned.codes() <= {"length"}
    assert "cannot make 90" in both.run("-r r60.y4m --thin 90 -d t.y4m", 255).stderr


@pytest.mark.parametrize("offset", [-8, -10, -12, -20, 9, 15])
def test_a_far_slip_is_advised_with_its_true_offset(both, offset):
    edit = f"tpad=start={offset}" if offset > 0 else f"trim=start_frame={-offset},setpts=N/25/TB"
    both.make(f"y4m d.mp4 t.y4m -vf {edit}; h264 t.y4m t.mp4 --crf 0")
    slipped = both.score("-r r.y4m -d t.mp4")
    assert slipped.text("alignment").count("--offset") == 1
    advice = slipped.advice("alignment", "--offset")
    assert advice == f"--offset {offset}"
    mended = both.sound(f"-r r.y4m -d t.mp4 {advice}")
    assert mended.near(91.77) if offset == -10 else mended.mean() > 90


def test_a_slip_beyond_the_overlap_points_to_the_search(here):
    here.make(
        """y4m $C/seeking_480p.mp4 long.y4m -s 192x108
        y4m long.y4m t.y4m -vf trim=start_frame=100:end_frame=140,setpts=N/25/TB"""
    )
    assert "--find_offset" in here.score("-r long.y4m -d t.y4m").text("alignment")
    found = here.sound("-r long.y4m -d t.y4m --find_offset 120 --frame_cnt 40")
    assert "identical" in found.codes("note")


def test_coded_video_is_never_read_as_raw(everywhere):
    everywhere.make(
        """ff -i r.y4m r.yuv; ff -i d.mp4 -c copy t.264; ff -i d.mp4 -c copy t.m2ts
        hevc r8.y4m t.265; ff -i r8.y4m t.m2v; ff -i r8.y4m -c:v libsvtav1 -preset 12 t.obu
        ff -i d.mp4 -c copy -hls_list_size 0 t.m3u8; ff -i r8.y4m -frames:v 1 t.jpg"""
    )
    raw = "-r r.yuv -w 384 -h 216 -p 420 -b 8"
    assert everywhere.sound(f"{raw} -d t.264").near(BASE)
    assert everywhere.sound(f"{raw} -d - --frame_cnt 1", lead="{ cat t.264 || :; } |").near(86.79)
    for name in ("t.m2ts", "t.265", "t.m2v", "t.obu", "t.m3u8", "t.jpg"):
        assert everywhere.score(f"{raw} -d {name} --frame_cnt 1").mean() > 40


def test_raw_video_that_starts_like_a_bitstream_stays_raw(here):
    here.make("ff -i r8.y4m r.yuv; { printf '\\0\\0\\0\\1\\x67'; tail -c +6 r.yuv; } >t.yuv")
    assert here.sound("-r r.yuv -d t.yuv -w 384 -h 216 -p 420 -b 8").mean() > 97


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_hevc_fields_are_woven(everywhere, order):
    everywhere.make(
        f"""y4m r.y4m f.y4m -vf setfield={order},separatefields,setfield=prog
        hevc f.y4m t.265 --interlace {order} --lossless --bframes 0; ff -i t.265 -c copy t.mp4"""
    )
    for name in ("t.265", "t.mp4"):
        woven = everywhere.score(f"-r r.y4m -d {name}")
        assert woven.near(99.95)
        assert "identical" in woven.codes("note")
        assert woven.codes() == {"interlaced"}
    flags = "-r r.y4m -d t.mp4 --fields progressive --frames 20-22"
    assert everywhere.sound(flags).scores() == woven.scores()[20:23]


def test_each_part_of_a_changing_size_is_scaled(both):
    both.make(HALVES + "cat a.ts small_b.ts >down.ts; cat small_a.ts b.ts >up.ts")
    down = both.sound("-r r.y4m -d down.ts")
    assert down.frames == 48
    assert down.mean() == pytest.approx(84.04, abs=0.05)
    assert "to 256x144 4:2:0 8-bit at frame 24" in down.text("format_change")
    assert down.details["distorted"]["changes"][0]["frame"] == 24

    # Each part has the bits that it has alone, so the larger one loses nothing.
    psnr = "-n --feature psnr --scaler lanczos"
    parts = [both.sound(f"-r {pair} {psnr}") for pair in ("a.y4m -d small_a.ts", "b.y4m -d b.ts")]
    for flags, lead in [("up.ts", ""), ("- --follow_changes", "cat up.ts |")]:
        up = both.sound(f"-r r.y4m -d {flags} {psnr}", lead=lead)
        for plane in ("psnr_y", "psnr_cr"):
            assert up.scores(plane) == parts[0].scores(plane) + parts[1].scores(plane)
    assert both.sound("-r up.ts -d r.y4m --scale 384x216").frames == 48
    assert both.sound("-r r.y4m -d up.ts --worst 2 --worst_dir worst").frames == 48

    piped = both.score("-r r.y4m -d -", status=234, lead="{ cat up.ts || :; } |")
    assert piped.frames == 24
    assert "--follow_changes" in piped.text("incomplete")


@pytest.mark.parametrize(
    ("codec", "ending"),
    [
        ("mpeg2video -bf 2", "m2v"),
        ("mpeg4 -bf 2", "m4v"),
        ("libsvtav1", "obu"),
        ("libvpx-vp9", "ivf"),
    ],
)
def test_no_frame_is_lost_where_the_size_changes_in_other_codecs(both, codec, ending):
    form = {"m4v": "-f m4v"}.get(ending, "")
    both.make(
        f"""one() {{ ff -i r8.y4m -vf trim=$2,scale=$3 -c:v {codec} -b:v 3M {form} $1.{ending}; }}
        one a end_frame=4 256:144; one b start_frame=4 384:216
        {{ cat a.{ending}; tail -c +{33 if ending == "ivf" else 1} b.{ending}; }} >t.{ending}"""
    )
    changing = both.score(f"-r r8.y4m -d t.{ending}")
    assert changing.frames == 8
    assert "at frame 4" in changing.text("format_change")
    assert changing.codes() == set()


def test_a_playlist_without_its_end_tag_is_read_from_its_start(here):
    here.make("ff -i d.mp4 -c copy -hls_time 0.4 -hls_list_size 0 -hls_flags omit_endlist t.m3u8")
    assert here.score("-r r.y4m -d t.m3u8").near(BASE)


def test_a_change_of_depth_is_scored_and_told(both):
    both.make(HALVES + "h264 b.y4m deep.ts --output-depth 10; cat a.ts deep.ts >t.ts")
    deeper = both.score("-r r.y4m -d t.ts")
    assert deeper.frames == 48
    assert deeper.mean() > 90
    assert deeper.codes() == {"depth_lost"}


def test_the_users_ffmpeg_never_scores_a_changed_size_wrongly(bench_for):
    bench = bench_for("program")
    bench.make(HALVES + "cat small_a.ts b.ts >up.ts")
    for flags, lead in [("up.ts", ""), ("-", "{ cat up.ts || :; } |")]:
        cut = bench.score(f"-r r.y4m -d {flags}", status=234, lead=lead)
        assert cut.frames == 24
        assert "only without $VMAFD_FFMPEG_DIR" in cut.text("incomplete")


def test_the_environment_changes_nothing(everywhere):
    lead = "AV_LOG_FORCE_COLOR=1 FFREPORT=file=report.txt"
    assert everywhere.sound("-r r.y4m -d d.mp4", lead=lead).near(BASE)
    assert not (everywhere.folder / "report.txt").exists()


def test_the_probe_describes_without_scoring(here):
    here.make(
        TWO_STREAMS
        + """two -disposition:v:0 0 -disposition:v:1 default t.mkv
        cat bt709.264 smpte170m.264 >t.264
        ff -display_rotation 90 -i d.mp4 -c copy turned.mp4
        ff -i d.mp4 -c copy -hls_time 0.4 -hls_list_size 0 t.m3u8; rm t1.ts"""
    )
    alone = json.loads(here.run("-d t.mkv --probe --json").stdout)["input"]
    assert [stream["size"] for stream in alone["streams"]] == ["192x108", "384x216"]
    assert (alone["stream"], alone["frames_read"], alone["frame_rate"]) == (1, 48, 25)

    # It decides as the job does, and needs no model.
    for pair in (
        "-r r.y4m -d turned.mp4",
        "-r rgb.mov -d t.264 --frame_cnt 8",
        "-r t.264 -d t.264",
    ):
        probed = json.loads(here.run(f"{pair} --probe --json -m version=none -o log").stdout)
        scored = here.score(pair)
        told = [
            r for r in scored.details["remarks"] if r["code"] not in ("identical", "format_matched")
        ]
        assert [
            r for r in probed["renditions"][0]["remarks"] if r["code"] != "format_matched"
        ] == told
    assert not (here.folder / "log").exists()

    text = here.run("-r bt709.y4m -d t.264 -d t.m3u8 --probe --strict", status=2).stdout
    for line in ("matrix           bt709", "at frame 8;", "[colour_change]", "'t1.ts'"):
        assert line in text
    assert (
        "frame_rate"
        not in here.run("-r s.png --probe", lead="ff -i d.mp4 -frames:v 1 s.png;").stdout
    )
