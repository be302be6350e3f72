"""How did these hundred encodes do?"""

import csv
import json
import os
import pty
import re
import signal
import subprocess

import pytest

from support import VMAFC, eventually, peak_mib

EXACT = "--precision max --feature ssimulacra2"


def table(bench, name="t.json"):
    return json.loads((bench.folder / name).read_text())["rows"]


def write_jobs(bench, *lines):
    (bench.folder / "jobs.csv").write_text("".join(line + "\n" for line in lines))


def test_each_row_has_the_bits_of_its_pair_alone(both):
    both.make(
        """y4m d8.mp4 early.y4m -vf trim=start_frame=2,setpts=N/25/TB
        y4m d8.mp4 small.y4m -s 192x108
        y4m d8.mp4 deep.y4m -pix_fmt yuv420p10le; head -c -100 r8.y4m >cut.y4m"""
    )
    pairs = [
        ("r8.y4m", "d8.mp4", ""),
        ("rgb.mov", "bt709.264", ""),
        ("r8.y4m", "early.y4m", "-2"),
        ("rgb.mov", "smpte170m.264", ""),
        ("r8.y4m", "smpte170m.264", ""),
        ("rgb.mov", "deep.y4m", ""),
        ("r8.y4m", "small.y4m", ""),
        ("r8.y4m", "cut.y4m", ""),
    ]
    rows = [",".join([*pair, f"log{i}"]) for i, pair in enumerate(pairs)]
    write_jobs(both, "reference,distorted,offset,log", *rows)
    both.run(f"--jobs jobs.csv --table t.json --json {EXACT}", 234)
    for i, (row, (reference, distorted, offset)) in enumerate(zip(table(both), pairs, strict=True)):
        flags = f"-r {reference} -d {distorted} --offset {offset or 0} --feature ssimulacra2"
        alone = both.score(flags, status=234 if distorted == "cut.y4m" else 0)
        assert both.read(f"log{i}").log["frames"] == alone.log["frames"], distorted
        assert row["metrics"]["vmaf"]["mean"] == alone.mean()
        assert {warning["code"] for warning in row["warnings"]} == alone.codes()
    assert [row["status"] for row in table(both)] == ["complete"] * 7 + ["cut short"]


def test_rows_with_one_reference_share_its_decoding(bench_for):
    bench = bench_for("packets")
    bench.make("h264 r8.y4m a.mp4 --crf 5")
    write_jobs(bench, "distorted", *["d8.mp4"] * 20)
    bench.run("-r a.mp4 --jobs jobs.csv -n --feature psnr")
    assert bench.daemon.sample('decoded_frames_total{decoder="software"}') == 8 * (20 + 2)


def test_a_bad_row_fails_alone(both):
    both.make(
        """echo nonsense >junk.mp4; mkfifo pipe; y4m r8.y4m deep.y4m -pix_fmt yuv420p10le
        printf '\\377\\377' | dd of=deep.y4m bs=1 seek=1000 conv=notrunc status=none
        y4m r8.y4m tiny.y4m -s 16x16"""
    )
    good = "r8.y4m,d8.mp4"
    bad = {
        "r8.y4m,none.mp4": "cannot open none.mp4",
        "none.y4m,d8.mp4": "cannot open none.y4m",
        "r8.y4m,junk.mp4": "junk.mp4 is not Y4M",
        "r8.y4m,deep.y4m": "out of range for 10 bits",
        "r8.y4m,pipe": "cannot do with a pipe",
        "tiny.y4m,tiny.y4m": "at least 17x17",
        "r8.y4m,d8.mp4,soon": "line 9: offset: must be a whole number",
        "r8.y4m,d8.mp4,,no/log": "cannot write no/log",
        "r8.y4m,d8.mp4,,,x": "more cells than there are columns",
        "r8.y4m": "needs a reference and a distorted file",
    }
    write_jobs(both, "reference,distorted,offset,log", good, *bad, good, good)
    done = both.run("--jobs jobs.csv --table t.json --require 'vmaf.mean>80'", 255)
    assert f"{len(bad)} of {len(bad) + 3} encodes are not scored whole" in done.stderr
    rows = table(both)
    for row, cause in zip(rows[1:-2], bad.values(), strict=True):
        assert row["status"] != "complete"
        assert not row["requirements"][0]["met"]
        assert cause in row["error"]
    assert rows[0] == rows[-1] == rows[-2]
    assert rows[0]["requirements"][0]["met"]


def test_a_list_as_spreadsheets_save_it_gives_the_clean_result(here):
    here.make("mkdir list; cp r8.y4m list; cp d8.mp4 'list/é; \"1\".mp4'")
    clean = 'reference,distorted,bitrate,crf\nr8.y4m,"é; ""1"".mp4",1500.5,23\n'
    saved = [
        "\ufeffReference;Distorted ;BITRATE;crf;;\r\n"
        'r8.y4m;"é; ""1"".mp4";1500,5;23;;\r\n;;;;;\r\n',
        'sep=,\r\n\r\n"crf", "distorted", "reference", "bitrate"\r\n'
        '23, "é; ""1"".mp4", r8.y4m, 1500.5',
        'reference\tdistorted\tbitrate\tcrf\toffset\rr8.y4m\té; "1".mp4\t1500.5\t23\t0.0\r',
    ]
    tables = []
    for text in [clean, *saved]:
        (here.folder / "list/jobs.csv").write_bytes(text.encode())
        done = here.run("--jobs list/jobs.csv --table t.csv -n --feature psnr")
        assert "only go into the table: crf" in done.stderr
        tables.append((done.stdout, (here.folder / "t.csv").read_text()))
    assert tables == [tables[0]] * 4
    for data, cause in [
        (clean.encode("utf-16"), "CSV UTF-8"),
        (b"a.y4m,b.mp4\n", "must name the columns reference and distorted"),
        (b"reference,distorted\n", "no rows"),
        (b"reference,distorted,Distorted\na,b,c", "twice"),
    ]:
        (here.folder / "jobs.csv").write_bytes(data)
        assert cause in here.run("--jobs jobs.csv", 255).stderr
    assert (
        "would replace an input"
        in here.run("--jobs list/jobs.csv --table list/jobs.csv", 255).stderr
    )


def test_the_table_keeps_text_as_text_and_can_be_the_next_list(here):
    here.make("cp d.mp4 '=1+1,.mp4'")
    job = "-r r.y4m -d '=1+1,.mp4' --title @home"
    done = here.run(f"{job} --table t.csv --table t.json --precision max")
    assert done.stdout == here.run(f"{job} --precision max").stdout
    [row] = csv.DictReader((here.folder / "t.csv").open())
    assert (row["distorted"], row["title"]) == ("'=1+1,.mp4", "'@home")
    assert (row["size"], row["codec"], row["frames"]) == ("384x216", "h264", "48")
    assert float(row["vmaf_p5"]) == table(here)[0]["metrics"]["vmaf"]["p5"]
    sizes = here.make("ffprobe -v error -show_entries packet=size -of csv=p=0 d.mp4").split()
    assert float(row["bitrate"]) == pytest.approx(sum(map(int, sizes)) * 8e-3 * 25 / 48)
    here.run("--jobs t.csv --table again.csv --precision max")
    assert (here.folder / "again.csv").read_text() == (here.folder / "t.csv").read_text()


def test_any_number_of_encodes_print_as_a_few_do(both):
    few = both.run("-r r8.y4m -d d8.mp4 -d bt709.264 --worst 1").stdout
    logs = " ".join(f"-o log{i}" for i in range(18))
    many = both.run(f"-r r8.y4m {'-d d8.mp4 -d bt709.264 ' * 9} --worst 1 --json {logs}")
    assert many.stdout == few * 9
    assert both.read("log17").details["distorted"]["path"] == "bt709.264"


def test_an_interrupted_run_goes_on_from_what_is_done(bench_for):
    bench = bench_for("packets")
    bench.make("for i in {1..12}; do cp r.y4m $i.y4m; done")
    write_jobs(bench, "reference,distorted", *[f"{i}.y4m,d.mp4" for i in range(1, 13)])
    job = "--jobs jobs.csv --table t.json --html page.html --require 'vmaf.min>50'"
    progress = bench.folder / "t.json.progress"
    whole = bench.run(job).stdout, table(bench)
    assert not progress.exists()

    def sessions():
        return bench.daemon.sample('sessions_total{outcome="ok"}')

    def grows(size):
        return lambda: progress.stat().st_size > size + 100_000

    for number in (signal.SIGKILL, signal.SIGINT):
        flags = [*job.replace("'", "").split(), "--server", bench.daemon.address]
        with subprocess.Popen(
            [VMAFC, *flags, "--side_by_side=1", "-q"], cwd=bench.folder
        ) as process:
            for _ in range(2):
                eventually(grows(progress.stat().st_size if progress.exists() else 0))
            process.send_signal(number)
    assert process.returncode == 130
    statuses = [row["status"] for row in table(bench)]
    assert (statuses[2], statuses[-1]) == ("complete", "interrupted")

    # Its last record is cut, and one file has changed.
    os.truncate(progress, progress.stat().st_size - 10)
    os.utime(bench.folder / "1.y4m")
    before = sessions()
    done = bench.run(f"{job} --segment_frames 0")
    assert (done.stdout, table(bench)) == whole
    kept = int(re.search(r"(\d+) of 12 encodes are done already", done.stderr)[1])
    assert 1 <= kept <= statuses.count("complete") - 2
    # One more session names the scores.
    eventually(lambda: sessions() - before == 12 - kept + 1, seconds=5)
    assert not progress.exists()


def test_progress_is_not_taken_for_another_request(here):
    write_jobs(here, "reference,distorted", "r8.y4m,d8.mp4", "r8.y4m,none")
    assert "jobs.csv.progress" in here.run("--jobs jobs.csv", 255).stderr
    assert "1 of 2 encodes are done" in here.run("--jobs jobs.csv --threads 1", 255).stderr
    assert "are done" not in here.run("--jobs jobs.csv --subsample 3", 255).stderr
    (here.folder / "jobs.csv.progress").write_text("my notes")
    assert "another kind of file" in here.run("--jobs jobs.csv", 255).stderr
    assert (here.folder / "jobs.csv.progress").read_text() == "my notes"


def test_a_batch_spreads_over_daemons_under_one_bar(here, start_daemon):
    daemons = [start_daemon(), start_daemon()]
    here.make("for i in {1..8}; do ln -s r.y4m $i.y4m; done")
    write_jobs(here, "reference,distorted", *[f"{i}.y4m,d.mp4" for i in range(1, 9)])
    terminal, its_end = pty.openpty()
    flags = ["--jobs=jobs.csv", "--server", ",".join(daemon.address for daemon in daemons)]
    done = subprocess.run([VMAFC, *flags], cwd=here.folder, stdout=subprocess.PIPE, stderr=its_end)
    assert done.returncode == 0
    assert done.stdout.count(b"91.36") == 8
    assert b"/8 encodes" in os.read(terminal, 65536)
    assert all(daemon.sample("packet_bytes_total") > 0 for daemon in daemons)


def test_memory_does_not_grow_with_the_jobs(here):
    here.make("for i in {1..300}; do ln -s d8.mp4 r$i.mp4; done")

    def peak(count):
        write_jobs(here, "reference,distorted", *[f"r{i + 1}.mp4,d8.mp4" for i in range(count)])
        return peak_mib("--jobs", here.folder / "jobs.csv", "-nq", "--feature=psnr")

    assert peak(300) < peak(30) + 8
