"""libvmaf.so, through structures that are laid out here as libvmaf's are."""

import ctypes as c
import errno
import json
import os
import re
import resource
import signal
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from support import BIN, ROOT, Clip, column, need, run, vmafc_log

FOLDER = BIN / "client/libvmaf"
MIN, MAX, MEAN, HARMONIC_MEAN = 1, 2, 3, 4
lib = c.CDLL(str(FOLDER / "libvmaf.so"))


class Configuration(c.Structure):
    _fields_ = (
        ("log_level", c.c_int),
        ("n_threads", c.c_uint),
        ("n_subsample", c.c_uint),
        ("cpumask", c.c_uint64),
        ("gpumask", c.c_uint64),
    )


class ModelConfig(c.Structure):
    _fields_ = (("name", c.c_char_p), ("flags", c.c_uint64))


class Picture(c.Structure):
    _fields_ = (
        ("pix_fmt", c.c_int),
        ("bpc", c.c_uint),
        ("w", c.c_uint * 3),
        ("h", c.c_uint * 3),
        ("stride", c.c_ssize_t * 3),
        ("data", c.c_void_p * 3),
        ("ref", c.c_void_p),
        ("priv", c.c_void_p),
    )


class CollectionScore(c.Structure):
    _fields_ = (("type", c.c_int), ("values", c.c_double * 4))


def picture(frame, width=160, height=90):
    made = Picture()
    depth = 8 if frame.itemsize == 1 else 10
    assert lib.vmaf_picture_alloc(c.byref(made), 1, depth, width, height) == 0
    chroma = frame[width * height :].reshape(2, (height + 1) // 2, -1)
    for i, plane in enumerate([frame[: width * height].reshape(height, width), *chroma]):
        for y in range(made.h[i]):
            c.memmove(
                made.data[i] + y * made.stride[i], plane[y].ctypes.data, made.w[i] * frame.itemsize
            )
    return made


def read_frames(path, count, width, height):
    """Of a Y4M file of 8-bit 4:2:0."""
    with path.open("rb") as file:
        file.readline()
        size = len(b"FRAME\n") + width * height * 3 // 2
        return np.frombuffer(file.read(count * size), np.uint8).reshape(count, size)[:, 6:]


def options(**given):
    dictionary = c.c_void_p()
    for key, value in given.items():
        assert (
            lib.vmaf_feature_dictionary_set(c.byref(dictionary), key.encode(), value.encode()) == 0
        )
    return dictionary


def load(version="vmaf_v0.6.1", name=None, flags=0):
    model = c.c_void_p()
    assert (
        lib.vmaf_model_load(c.byref(model), c.byref(ModelConfig(name, flags)), version.encode())
        == 0
    )
    return model


class Context:
    """Each method is the function of that name, and gives its code."""

    def __init__(self, *models, subsample=0):
        self.handle = c.c_void_p()
        assert lib.vmaf_init(c.byref(self.handle), Configuration(2, 0, subsample, 0, 1)) == 0
        for model in models:
            assert self.use_features_from_model(model) == 0

    def __getattr__(self, name):
        return lambda *arguments: getattr(lib, "vmaf_" + name)(self.handle, *arguments)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        assert self.close() == 0

    def read(self, pair, frame, index=None, size=()):
        pictures = (c.byref(picture(clip.frames[frame], *size)) for clip in pair)
        return self.read_pictures(*pictures, frame if index is None else index)

    def read_all(self, pair, first=0, size=()):
        for frame in range(len(pair[0].frames)):
            assert self.read(pair, frame, first + frame, size) == 0
        assert self.read_pictures(None, None, 0) == 0

    def ask(self, name, before, *after):
        """The score, or else the code."""
        score = c.c_double()
        return getattr(self, name)(*before, c.byref(score), *after) or score.value


def helpers():
    children = (
        int(id)
        for task in Path("/proc/self/task").iterdir()
        for id in (task / "children").read_text().split()
    )
    return [id for id in children if "vmafd-helper" in Path(f"/proc/{id}/comm").read_text()]


def test_it_exports_the_interface_alone_and_needs_only_libc():
    need("nm", "readelf", "pkg-config")
    names = set(run("nm", "-D", "--defined-only", "-j", FOLDER / "libvmaf.so").stdout.split())
    headers = "".join(file.read_text() for file in (ROOT / "client/libvmaf/api").iterdir())
    assert {n for n in names if not n.startswith("vmaf_cuda_")} == set(
        re.findall(r"\b(vmaf_\w+)\(", headers)
    )
    dynamic = run("readelf", "-d", FOLDER / "libvmaf.so").stdout
    assert "soname: [libvmaf.so.3]" in dynamic
    needed = set(re.findall(r"Shared library: \[(\w+)", dynamic))
    assert needed <= {"libc", "libm", "libdl", "libpthread", "ld"}
    run("pkg-config", "--exists", "libvmaf >= 2.0.0", env={"PKG_CONFIG_PATH": FOLDER})


@pytest.mark.parametrize("by_daemon", [False, True])
def test_the_calls_of_ffmpegs_filter_give_the_golden_scores(
    shared, start_daemon, tmp_path, by_daemon
):
    clips = [shared / f"clips/seeking_480p{suffix}.mp4" for suffix in ("", "_crf35")]
    for clip, name in zip(clips, ["r.yuv", "d.yuv"], strict=True):
        run("ffmpeg", "-nostdin", "-i", clip, "-fps_mode", "passthrough", tmp_path / name)
    size = (
        run(
            "ffprobe",
            "-select_streams",
            "v",
            "-show_entries",
            "stream=width,height",
            "-of",
            "csv=p=0",
            clips[0],
        )
        .stdout.strip()
        .split(",")
    )
    daemon = start_daemon() if by_daemon else None
    model = shared / "models/vmaf_v0.6.1.json"
    out = run(
        BIN / "tests/python/like_ffmpeg",
        *size,
        "r.yuv",
        "d.yuv",
        model,
        "a.json",
        "b.xml",
        cwd=tmp_path,
        env={"VMAFD_SERVER": daemon.address} if daemon else {},
    ).stdout
    golden = json.loads((shared / "golden/expected.json").read_text())["mp4/decoded"]
    log = json.loads((tmp_path / "a.json").read_text())
    for name in log["pooled_metrics"]:
        assert column(log, name) == [round(value, 6) for value in golden[name]], name
    means = [float(line.split()[-1]) for line in out.splitlines()]
    assert means[0] == pytest.approx(golden["vmaf pooled"][2], abs=1e-9)
    still = vmafc_log(*clips, "-m", f"path={model}:motion.motion_force_zero=true")
    assert means[1] == still["pooled_metrics"]["vmaf"]["mean"] != means[0]
    frames = ElementTree.parse(tmp_path / "b.xml").findall("frames/frame")
    assert [frame.get("still") for frame in frames] == [f"{value:.6f}" for value in column(still)]
    assert not daemon or daemon.sample("frames_total") == 2 * len(frames)


def test_scores_by_index_and_pooled(made_up_model, pair):
    log = vmafc_log(pair[0].path, pair[1].path, "--feature", "psnr=enable_mse=true")
    model = load()
    with Context(model, model) as context:
        assert context.use_feature(b"psnr", options(enable_mse="true")) == 0
        for frame in range(100):
            assert context.read(pair, frame) == 0
            assert context.ask("score_at_index", [model], frame) == -errno.EINVAL
            assert (
                frame == 0
                or context.ask("score_at_index", [model], frame - 1) == column(log)[frame - 1]
            )
        assert context.read_pictures(None, None, 0) == 0
        pooled = [
            context.ask("score_pooled", [model, method], 0, 99)
            for method in (MIN, MAX, MEAN, HARMONIC_MEAN)
        ]
        assert pooled == list(log["pooled_metrics"]["vmaf"].values())
        assert context.ask("feature_score_pooled", [b"mse_y", MAX], 3, 5) == max(
            column(log, "mse_y")[3:6]
        )
        for name in (b"integer_adm2", b"VMAF_integer_feature_adm2_score"):
            assert (
                context.ask("feature_score_at_index", [name], 9) == column(log, "integer_adm2")[9]
            )
    assert helpers() == []


@pytest.mark.parametrize(
    ("format", "flag"), [(1, "--xml"), (2, "--json"), (3, "--csv"), (4, "--sub")]
)
def test_logs_are_those_of_vmafc(made_up_model, tmp_path, format, flag):
    pair = [Clip(tmp_path, 161, 91, 10, distortion, depth=10) for distortion in (0, 2)]
    with Context(load(), load(flags=3), subsample=3) as context:
        assert context.use_feature(b"psnr", options(enable_apsnr="true")) == 0
        context.read_all(pair, size=(161, 91))
        assert context.write_output(bytes(tmp_path / "log"), format) == 0
    flags = "-m version=vmaf_v0.6.1 -m version=vmaf_v0.6.1:disable_clip:enable_transform"
    flags += " --feature psnr=enable_apsnr=true --subsample 3 -o-"
    expected = run(
        BIN / "client/vmafc", "-r", pair[0].path, "-d", pair[1].path, flag, *flags.split()
    ).stdout

    def scores(text):
        return re.sub(r'.*fps.*|["<]vmafd[" ][\s\S]*', "", text)

    assert scores((tmp_path / "log").read_text()) == scores(expected) != ""


def test_large_pictures_are_copied_in_the_background_and_come_back_blank(made_up_model, tmp_path):
    pair = [Clip(tmp_path, 1280, 720, 12, distortion) for distortion in (0, 2)]
    expected = column(vmafc_log(pair[0].path, pair[1].path, "--feature=psnr"), "psnr_cr")
    with Context() as context:
        assert context.use_feature(b"psnr", None) == 0
        for frame in range(12):
            reference, distorted = (picture(clip.frames[frame], 1280, 720) for clip in pair)
            # A plane in the caller's own memory is the caller's again after the call.
            own = pair[1].frames[frame][-640 * 360 :].copy()
            if frame % 3 == 0:
                distorted.data[2], distorted.stride[2] = own.ctypes.data, 640
            assert context.read_pictures(c.byref(reference), c.byref(distorted), frame) == 0
            own.fill(0)
        both = picture(pair[0].frames[0], 1280, 720)
        assert context.read_pictures(c.byref(both), c.byref(both), 12) == 0
        scores = [context.ask("feature_score_at_index", [b"psnr_cr"], i) for i in range(13)]
        assert scores == [*expected, 60]
    assert lib.vmaf_picture_alloc(c.byref(both), 1, 8, 1280, 720) == 0
    assert not any(c.string_at(both.data[0], 1280 * 720 * 3 // 2))
    assert lib.vmaf_picture_unref(c.byref(both)) == 0


def test_indices_may_start_anywhere(made_up_model, pair):
    model = load()
    with Context(model, subsample=4) as context:
        context.read_all(pair, first=7)
        scores = column(vmafc_log(pair[0].path, pair[1].path))
        assert context.ask("score_pooled", [model, MIN], 7, 106) == min(scores[1::4])
        assert context.ask("score_at_index", [model], 9) == -errno.EINVAL


@pytest.mark.parametrize("first", [0, 7])
@pytest.mark.parametrize("seed", [1, 2])
def test_pictures_in_any_order_get_the_scores_of_the_right_one(made_up_model, pair, first, seed):
    random = np.random.default_rng(seed)
    order = [*random.permutation(16), *(16 + random.permutation(84))]
    model = load()
    with Context(model) as context:
        for frame in map(int, order):
            assert context.read(pair, frame, first + frame) == 0
        assert context.read_pictures(None, None, 0) == 0
        scores = [context.ask("score_at_index", [model], first + frame) for frame in range(100)]
    assert scores == column(vmafc_log(pair[0].path, pair[1].path))


def test_pictures_out_of_order_have_libvmafs_scores(shared):
    size = (576, 324)
    clips = [
        SimpleNamespace(frames=read_frames(shared / f"clips/src01_576x324_{side}.y4m", 3, *size))
        for side in ("ref", "dis")
    ]
    model = load()
    with Context(model) as context:
        assert context.use_feature(b"psnr", None) == 0
        for frame in (0, 2, 1):
            assert context.read(clips, frame, size=size) == 0
        assert context.read_pictures(None, None, 0) == 0
        psnr = [context.ask("feature_score_at_index", [b"psnr_y"], i) for i in range(3)]
        vmaf = [context.ask("score_at_index", [model], i) for i in range(3)]
    assert psnr == pytest.approx([34.7608, 31.8832, 30.9938], abs=1e-4)
    assert vmaf == pytest.approx([83.8563, 82.6398, 81.1966], abs=1e-4)


def test_a_missing_index_is_named_and_may_still_come(pair, capfd):
    def refused(result, cause):
        assert result == -errno.EINVAL
        assert cause in capfd.readouterr().err

    scores = column(vmafc_log(pair[0].path, pair[1].path, "-n", "--feature=psnr"), "psnr_y")
    with Context() as context:
        assert context.use_feature(b"psnr", None) == 0
        assert context.read(pair, 5) == context.read(pair, 3) == 0
        refused(context.read(pair, 5), "index 5 has been read already")
        assert context.ask("feature_score_at_index", [b"psnr_y"], 3) == scores[3]
        refused(context.read(pair, 2), "the clip started with 3")
        refused(context.ask("feature_score_at_index", [b"psnr_y"], 5), "index 4 has not been read")
        refused(context.read_pictures(None, None, 0), "index 4 has not been read")
        assert context.read(pair, 4) == context.read_pictures(None, None, 0) == 0
        assert context.ask("feature_score_pooled", [b"psnr_y", MAX], 3, 5) == max(scores[3:6])


def test_imported_scores_need_no_pictures(tmp_path, capfd):
    with Context() as context:
        for index, value in ((1, 3), (0, 1)):
            assert context.import_feature_score(b"mine", c.c_double(value), index) == 0
        assert context.import_feature_score(b"mine", c.c_double(9), 1) == -errno.EINVAL
        assert context.ask("feature_score_pooled", [b"mine", MEAN], 0, 1) == 2
        assert context.ask("feature_score_at_index", [b"mine"], 1) == 3
        assert context.ask("feature_score_pooled", [b"mine", MEAN], 0, 2**32 - 1) == -errno.EINVAL
        assert "index 2 has no score 'mine'" in capfd.readouterr().err
        assert context.write_output(bytes(tmp_path / "log.json"), 2) == 0
    log = json.loads((tmp_path / "log.json").read_text())
    assert column(log, "mine") == [1, 3]
    assert log["pooled_metrics"]["mine"]["mean"] == 2


def test_imported_scores_are_logged_beside_computed_ones(pair, tmp_path):
    with Context(subsample=2) as context:
        assert context.use_feature(b"psnr", None) == 0
        for index in (2, 3, 100):
            assert context.import_feature_score(b"mine", c.c_double(index), index) == 0
        context.read_all(pair)
        assert context.write_output(bytes(tmp_path / "log.json"), 2) == 0
        mean = context.ask("feature_score_pooled", [b"psnr_y", MEAN], 0, 99)
    log = json.loads((tmp_path / "log.json").read_text())
    assert column(log, "mine") == [None, 2, *48 * [None], 100]
    assert [score is None for score in column(log, "psnr_y")] == [*50 * [False], True]
    assert log["pooled_metrics"]["mine"]["mean"] == 51
    assert log["pooled_metrics"]["psnr_y"]["mean"] == pytest.approx(mean, abs=1e-6)


def test_a_score_that_was_imported_is_not_computed_too(pair, capfd):
    with Context() as context:
        assert context.use_feature(b"psnr", None) == 0
        assert context.import_feature_score(b"psnr_y", c.c_double(1), 0) == 0
        assert context.read(pair, 0) == -errno.EINVAL
        assert "'psnr_y' cannot be both computed and imported" in capfd.readouterr().err


def test_a_collection_gives_its_interval(shared, pair):
    model, collection, score = c.c_void_p(), c.c_void_p(), CollectionScore()
    assert lib.vmaf_model_load(c.byref(model), None, b"vmaf_b_v0.6.3") == -errno.EINVAL
    assert (
        lib.vmaf_model_collection_load(c.byref(model), c.byref(collection), None, b"vmaf_b_v0.6.3")
        == 0
    )
    limit = options(vif_enhn_gain_limit="1")
    assert (
        lib.vmaf_model_collection_feature_overload(model, c.byref(collection), b"vif", limit) == 0
    )
    log = vmafc_log(
        pair[0].path, pair[1].path, "-m", "version=vmaf_b_v0.6.3:vif.vif_enhn_gain_limit=1"
    )
    names = ["vmaf_bagging", "vmaf_stddev", "vmaf_ci_p95_lo", "vmaf_ci_p95_hi"]
    with Context() as context:
        assert context.use_features_from_model_collection(collection) == 0
        context.read_all(pair)
        assert context.score_pooled_model_collection(collection, MEAN, c.byref(score), 0, 99) == 0
        assert (score.type, *score.values) == (
            1,
            *(log["pooled_metrics"][n]["mean"] for n in names),
        )
        assert context.score_at_index_model_collection(collection, c.byref(score), 5) == 0
        assert list(score.values) == [column(log, name)[5] for name in names]
        assert context.ask("score_at_index", [model], 5) == column(log)[5]
    lib.vmaf_model_collection_destroy(collection)
    lib.vmaf_model_destroy(model)


def test_a_picture_starts_blank_whatever_its_memory_held():
    for _ in range(3):
        made = picture(np.full(21600, 255, np.uint8))
        assert lib.vmaf_picture_unref(c.byref(made)) == 0
        assert lib.vmaf_picture_unref(c.byref(made)) == -errno.EINVAL
        assert lib.vmaf_picture_alloc(c.byref(made), 1, 8, 160, 90) == 0
        assert not any(c.string_at(made.data[0], 160 * 90) + c.string_at(made.data[2], 80))
        assert lib.vmaf_picture_unref(c.byref(made)) == 0


def test_misuse_is_named_and_costs_nothing(made_up_model, pair, tmp_path, capfd):
    def refused(result, cause, code=errno.EINVAL):
        assert result == -code
        assert cause in capfd.readouterr().err

    model, unused = load(), c.c_void_p()
    (tmp_path / "broken.json").write_text('{"model_dict": 1}')
    with Context(model) as context:
        refused(lib.vmaf_model_load(c.byref(unused), None, b"nope"), "unknown model 'nope'")
        refused(
            lib.vmaf_model_load_from_path(c.byref(unused), None, bytes(tmp_path / "broken.json")),
            "model_dict",
        )
        refused(lib.vmaf_picture_alloc(c.byref(Picture()), 1, 8, 1 << 30, 1 << 30), "each side")
        refused(lib.vmaf_use_feature(None, b"psnr", None), "null")
        refused(context.use_feature(b"nope", None), "unknown feature")
        refused(context.use_feature(b"psnr", options(nope="1")), "nope")
        refused(context.ask("score_at_index", [model], 0), "no picture")
        assert context.read(pair, 0) == 0
        refused(context.read(pair, 0), "read already")
        refused(context.read(pair, 1, size=(90, 160)), "differ from the first")
        refused(context.use_feature(b"psnr", None), "before the first picture")
        refused(context.import_feature_score(b"vmaf", c.c_double(1), 0), "computed and imported")
        refused(lib.vmaf_cuda_state_init(None, None), "not offered", errno.ENOSYS)
        assert context.read(pair, 1) == context.read_pictures(None, None, 0) == 0
        refused(context.read(pair, 2), "flushed")
        refused(context.ask("score_pooled", [model, MEAN], 0, 2**32 - 1), "no picture had")
        refused(context.ask("score_pooled", [model, 0], 0, 1), "pooling method")
        refused(context.ask("score_at_index", [load()], 0), "was not given")
        refused(context.ask("feature_score_at_index", [b"psnr_y"], 0), "there are: integer_")
        refused(context.write_output(b"/dev/full", 2), "cannot write", errno.ENOSPC)
        assert (
            context.ask("score_at_index", [model], 1)
            == column(vmafc_log(pair[0].path, pair[1].path, "--frame_cnt=2"))[1]
        )


@pytest.mark.parametrize("victim", ["helper", "daemon"])
def test_a_lost_session_is_an_error_with_a_message(daemon, pair, monkeypatch, capfd, victim):
    monkeypatch.setenv("VMAFD_SERVER", daemon.address)
    model = load()
    # As in a C program, so that a write to the broken socket would end this one.
    old = signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with Context(model) as context:
        assert context.read(pair, 0) == 0
        os.kill(helpers()[0] if victim == "helper" else daemon.process.pid, signal.SIGKILL)
        assert any(context.read(pair, frame) == -errno.EIO for frame in range(1, 100))
        assert context.read_pictures(None, None, 0) == -errno.EIO
        assert context.ask("score_pooled", [model, MEAN], 0, 0) == -errno.EIO
    signal.signal(signal.SIGPIPE, old)
    assert "libvmaf ERROR vmaf_read_pictures: " in capfd.readouterr().err


def test_the_environment_says_where_to_score(daemon, made_up_model, pair, monkeypatch, capfd):
    def first_picture(**variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv("VMAFD_" + name, value)
            with Context(
                load("only_there" if "MODEL_DIR" in variables else "vmaf_v0.6.1")
            ) as context:
                return context.read(pair, 0), capfd.readouterr().err

    (made_up_model.parent / "only_there.json").write_text(made_up_model.read_text())
    assert first_picture(SERVER=daemon.address, MODEL_DIR="/") == (0, "")
    assert first_picture(SERVER=daemon.address, BACKEND="cuda")[0] == -errno.ENODEV
    assert "no usable GPU" in first_picture(BACKEND="cuda", DEVICE="99")[1]
    daemon.process.kill()
    daemon.process.wait()
    assert "cannot reach a daemon" in first_picture(SERVER=daemon.address)[1]
    monkeypatch.setenv("VMAFD_HELPER", "/nonexistent")
    assert lib.vmaf_init(c.byref(c.c_void_p()), Configuration(1)) == -errno.ENOENT
    assert "/nonexistent" in capfd.readouterr().err


def test_a_lost_session_leaves_its_frames_beside_the_old_log(daemon, pair, monkeypatch, tmp_path):
    monkeypatch.setenv("VMAFD_SERVER", daemon.address)
    (tmp_path / "log").write_text("old")
    model = load()
    with Context(model) as context:
        assert not any(context.read(pair, frame) for frame in range(10))
        assert context.ask("score_at_index", [model], 8) > 0
        daemon.process.kill()
        assert any(context.read(pair, frame) == -errno.EIO for frame in range(10, 100))
        assert context.write_output(bytes(tmp_path / "log"), 2) == -errno.EIO
    assert (tmp_path / "log").read_text() == "old"
    partial = json.loads((tmp_path / "log.partial").read_text())
    assert not partial["vmafd"]["complete"]
    expected = column(vmafc_log(pair[0].path, pair[1].path))[:9]
    assert column(partial)[:9] == pytest.approx(expected, abs=5e-7)


def test_a_full_disk_leaves_the_old_log_and_an_open_file_gets_the_new(
    made_up_model, pair, tmp_path
):
    log = tmp_path / "log"
    log.write_text("old")
    with Context(load()) as context, log.open() as held:
        context.read_all(pair)
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, usual[1]))
        code = context.write_output(bytes(log), 2)
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert (code, log.read_text()) == (-errno.EFBIG, "old")
        assert context.write_output(bytes(log), 2) == 0
        assert len(column(json.load(held))) == 100


def test_a_frozen_helper_is_given_up(made_up_model, pair, capfd):
    with Context(load()) as context:
        assert context.read(pair, 0) == 0
        os.kill(helpers()[0], signal.SIGSTOP)
        assert context.read_pictures(None, None, 0) == -errno.EIO
    assert "does not answer" in capfd.readouterr().err
    assert helpers() == []
