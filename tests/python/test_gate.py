"""May this encode ship?"""

import json
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest

JOB = "-r r.y4m -d d.mp4"


def verdicts(bench, flags, status=0):
    bench.run(f"{flags} --table t.json --precision max", status)
    return json.loads((bench.folder / "t.json").read_text())["rows"][0]["requirements"]


def test_each_measure_is_that_of_the_log(both):
    job = f"{JOB} --feature psnr=enable_apsnr=true"
    log = both.score(job)
    scores = np.array(log.scores())
    expected = {
        "vmaf.mean": log.mean(),
        "vmaf.harmonic_mean": log.log["pooled_metrics"]["vmaf"]["harmonic_mean"],
        "vmaf.min": scores.min(),
        "vmaf.max": scores.max(),
        "vmaf.median": np.median(scores),
        "vmaf.p2.5": np.percentile(scores, 2.5),
        "vmaf.worst_0.4s": np.convolve(scores, np.ones(10) / 10, "valid").min(),
        "integer_motion2.max": max(log.scores("integer_motion2")),
        "apsnr_y": log.log["aggregate_metrics"]["apsnr_y"],
    }
    found = verdicts(both, job + "".join(f" --require '{name}>0'" for name in expected))
    assert [one["found"] for one in found] == pytest.approx(list(expected.values()), abs=1e-11)


def test_a_miss_is_told_with_its_place_and_all_is_written(here):
    plain = here.run(JOB)
    assert here.run(f"{JOB} --require 'vmaf.mean>=91'").stdout == plain.stdout
    done = here.run(f"{JOB} --require 'vmaf.min>=93' --require 'vmaf.max<=100' --json -o log", 3)
    assert done.stdout == plain.stdout
    scores = here.read("log").scores()
    worst = int(np.argmin(scores))
    place = f"at frame {worst} (0:00:{worst / 25:06.3f})"
    assert (
        done.stderr
        == f"vmafc: missed: d.mp4 needs vmaf.min>=93, found {min(scores):.6f}, {place}\n"
    )


def test_the_order_of_the_statuses(here):
    here.make("head -c -100 r8.y4m >cut.y4m")
    here.run("-r r.y4m -d d8.mp4 --require 'vmaf.mean>0' --strict", 2)
    here.run("-r r.y4m -d d8.mp4 --require 'vmaf.mean>99' --strict", 3)
    cut = verdicts(here, "-r r8.y4m -d cut.y4m --require 'vmaf.mean>0' --strict", 234)
    assert not cut[0]["met"]
    assert "incomplete" in cut[0]["text"]
    here.run("-r r.y4m -d none.mp4 --require 'vmaf.mean>99'", 255)


@pytest.mark.parametrize("rule", ["vmav.mean>1", "vmaf>1", "vmaf.average>1", "psnr_y.min>1"])
def test_an_unknown_score_is_a_bad_command_line_found_before_scoring(both, rule):
    # The pipe gives a header, and then nothing.
    stalled = "-r r.y4m -d <(head -1 r.y4m; exec sleep 2 2>&-)"
    for job in (stalled, f"{JOB} -d d.mp4 --table t.csv"):
        assert "names no score" in both.run(f"{job} --require '{rule}' --junit j.xml", 1).stderr
    assert not {"t.csv", "t.csv.progress", "j.xml"} & {file.name for file in both.folder.iterdir()}


@pytest.mark.parametrize("kind", ["json", "xml", "csv"])
def test_a_drop_is_measured_against_any_log(here, kind):
    here.make("h264 r.y4m worse.mp4 --crf 32")
    here.run(f"{JOB} --{kind} -o old")
    here.make(r"{ printf '\xef\xbb\xbf'; sed 's/$/\r/' old; } >saved")
    rules = "--require 'vmaf.mean.drop<=0' --require 'vmaf.worst_1s.drop<=0'"
    here.run(f"{JOB} --baseline saved {rules}")
    found = verdicts(here, f"-r r.y4m -d worse.mp4 --baseline old {rules}", 3)
    expected = here.score(JOB).mean() - here.score("-r r.y4m -d worse.mp4").mean()
    assert found[0]["found"] == pytest.approx(expected, abs=1e-6)
    assert "it is worst in frames" in found[0]["text"]
    for flags, status, cause in [
        (rules, 1, "needs --baseline"),
        (f"--baseline d.mp4 {rules}", 255, "the baseline d.mp4"),
        (f"--baseline old {rules} -o old", 255, "would replace"),
        (f"--baseline old {rules} --frame_cnt 9", 3, "the baseline has 48 frames"),
        ("--baseline old --feature psnr --require 'psnr_y.min.drop<1'", 255, "no score 'psnr_y'"),
    ]:
        assert cause in here.run(f"{JOB} {flags}", status).stderr


def test_strict_takes_the_codes_to_fail_on_or_to_let_pass(here):
    job = "-r r.y4m -d d8.mp4 --subsample 2 -n --feature psnr"
    for flags, status in [
        ("--strict=length", 2),
        ("--strict=damage,alignment", 0),
        ("--strict=-length", 2),
        ("--strict=-length,-even_subsample", 0),
        ("--strict=damage --strict=even_subsample", 2),
        ("--strict=lenght", 1),
    ]:
        here.run(f"{job} {flags}", status)


def test_the_junit_file_has_a_case_for_each_verdict(here):
    here.make("cp d8.mp4 '<a&\".mp4'")
    flags = "--require 'vmaf.mean>=50' --require 'vmaf.max<50' --junit j.xml --strict"
    here.run(f"{JOB} -d '<a&\".mp4' {flags}", 3)
    suites = ElementTree.parse(here.folder / "j.xml").getroot()
    assert (suites.get("tests"), suites.get("failures"), suites.get("errors")) == ("8", "3", "0")
    assert [suite.get("name") for suite in suites] == ["d.mp4", '<a&".mp4']
    failed = {case.get("name"): case[0].get("message") for case in suites[1].findall("*[failure]")}
    assert list(failed) == ["vmaf.max<50", "has no warning"]
    assert "[length]" in failed["has no warning"]

    # An earlier run's verdicts must not stay.
    for job in ("-r r.y4m -d none.mp4", f"{JOB} -d d.mp4 --table t.csv -m version=none"):
        here.run(f"{job} {flags}", 255)
        assert "none" in ElementTree.parse(here.folder / "j.xml").find(".//error").get("message")
