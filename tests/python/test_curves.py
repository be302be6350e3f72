"""Which encoder, and which ladder? And the page that shows it."""

import html
import json
import os
import re

import numpy as np
import pytest
from scipy.interpolate import PchipInterpolator

from support import BIN, need, run


def mean_distance(anchor, other):
    """Each curve is its abscissae, which rise, and its ordinates."""
    low, high = max(anchor[0][0], other[0][0]), min(anchor[0][-1], other[0][-1])
    if low >= high:
        return np.nan
    first, second = (PchipInterpolator(*curve).integrate(low, high) for curve in (anchor, other))
    return (second - first) / (high - low)


def deltas(*curves):
    """The BD-rate and the BD-quality of two curves of bitrates and qualities, by SciPy."""
    logs = [(np.log10(np.sort(rates)), np.sort(qualities)) for rates, qualities in curves]
    return 100 * (10 ** mean_distance(*(curve[::-1] for curve in logs)) - 1), mean_distance(*logs)


def test_bd_rates_agree_with_scipy_on_random_curves():
    random = np.random.default_rng(19)

    def curve():
        count = random.integers(4, 10)
        rates = random.uniform(50, 500) * np.cumprod(1 + random.exponential(0.6, count))
        return rates, random.uniform(20, 40) + np.cumsum(
            random.exponential(1, count) ** 2 * 3 + 1e-3
        )

    pairs = [(curve(), curve()) for _ in range(1500)]
    lines = [
        " ".join(map(repr, random.permutation(np.transpose(one)).ravel().tolist()))
        for pair in pairs
        for one in pair
    ]
    found = np.loadtxt(
        run(BIN / "tests/support/bd_rates", input="\n".join(lines)).stdout.splitlines()
    )
    expected = np.array([deltas(*pair) for pair in pairs])
    assert np.isfinite(expected).all(axis=1).sum() >= 1000
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)


COMPARISON = """
y4m r.y4m late.y4m -vf trim=start_frame=40; echo reference,distorted,series >jobs.csv
for title in r8 late; do for preset in ultrafast slow; do for crf in 22 27 32 37; do
  h264 $title.y4m $title-$preset-$crf.mp4 --preset $preset --crf $crf
  echo $title.y4m,$title-$preset-$crf.mp4,$preset >>jobs.csv
done; done; done
"""
LADDER = """
for size in 192x108 384x216; do y4m r.y4m s.y4m -s $size -frames:v 16
  for crf in 18 26 32 38 44; do h264 s.y4m $size-$crf.mp4 --crf $crf --keyint 250; done
done
"""
RUNGS = "-r r.y4m --frame_cnt 16 $(printf -- '-d %s ' *x*-??.mp4)"


def test_encoders_are_compared_on_each_title_and_on_average(here):
    here.make(COMPARISON)
    done = here.run("--jobs jobs.csv --feature psnr --table t.json --precision max")
    table = json.loads((here.folder / "t.json").read_text())
    results = {(one["metric"], one["title"]): one for one in table["bd_rates"]}
    assert {(one["series"], one["anchor"]) for one in results.values()} == {("slow", "ultrafast")}
    for metric in ("vmaf", "psnr_y"):
        points = np.array(
            [(row["bitrate"], row["metrics"][metric]["mean"]) for row in table["rows"]]
        )
        expected = [deltas(*title.transpose(0, 2, 1)) for title in points.reshape(2, 2, 4, 2)]
        for title, figures in zip(
            ("r8.y4m", "late.y4m", None), [*expected, np.mean(expected, 0)], strict=True
        ):
            result = results[metric, title]
            assert (result["percent"], result["quality"]) == pytest.approx(tuple(figures), abs=1e-9)
    assert re.search(rf"slow +vmaf +\(mean\) +{results['vmaf', None]['percent']:.2f}%", done.stdout)

    here.make("sed -i '$d' jobs.csv")
    done = here.run("--jobs jobs.csv")
    assert re.search("late.y4m +none +none +slow has fewer than four points", done.stdout)
    assert "BD-rate of 1 of 2 titles" in done.stdout


def test_a_ladder_is_chosen(here):
    here.make(LADDER)
    done = here.run(f"{RUNGS} --target 75 --table t.json --precision max")
    table = json.loads((here.folder / "t.json").read_text())
    [ladder] = table["ladders"]
    points = np.array([(row["bitrate"], row["metrics"]["vmaf"]["mean"]) for row in table["rows"]])
    hull = points[ladder["hull"]]
    assert np.all(np.diff(np.diff(hull[:, 1]) / np.diff(hull[:, 0])) <= 0)
    assert np.all(points[:, 1] <= np.interp(points[:, 0], *hull.T))
    [switch] = ladder["switches"]
    assert (switch["from"], switch["to"]) == ("192x108", "384x216")
    small, large = (
        PchipInterpolator(np.log10(one[::-1, 0]), one[::-1, 1]) for one in points.reshape(2, 5, 2)
    )
    assert small(np.log10(switch["bitrate"])) == pytest.approx(large(np.log10(switch["bitrate"])))
    assert points[ladder["cheapest"], 0] == points[points[:, 1] >= 75, 0].min()
    assert f"reaches 75 is {table['rows'][ladder['cheapest']]['distorted']}" in done.stdout
    assert (
        "No encode of r.y4m reaches vmaf.min>99"
        in here.run(f"{RUNGS} --target 'vmaf.min>99'").stdout
    )


def in_browser(page, script, width=1200):
    """The result of a script that runs in the loaded page, with `all`, `press` and `drag`."""
    need("chromium")
    probe = page.with_name("probe.html")
    probe.write_text(
        page.read_text()
        + """<script>
        const all = (selector) => [...document.querySelectorAll(selector)];
        const press = (text) => all("button").find((one) => one.textContent === text).click();
        const drag = (node, from, to) => {
          const box = node.getBoundingClientRect();
          for (const [type, share] of [["down", from], ["move", to], ["up", to]]) {
            const place = {clientX: box.left + share * box.width, buttons: 1};
            node.dispatchEvent(new PointerEvent("pointer" + type, place));
          }
        };
        addEventListener("load", () => document.title = JSON.stringify((() => {"""
        + script
        + "})()));</script>"
    )
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += [f"--window-size={width},900", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    dom = run(
        "chromium", *flags, probe.as_uri(), env={"HOME": page.parent, "TMPDIR": "/tmp"}
    ).stdout
    return json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))


def test_the_page_has_curves_a_hull_a_zoom_and_a_wipe(here):
    here.make(LADDER + """mv 192x108-44.mp4 '<!--<script>x&"-44.mp4'""")
    here.run(
        "-r r.y4m --frame_cnt 16 "
        + "".join(f"-d '{file.name}' " for file in sorted(here.folder.glob("*-??.mp4")))
        + "--html page.html --require 'vmaf.mean>=30'",
        3,
    )
    seen = in_browser(
        here.folder / "page.html",
        """const vertices = () => all(".chart path")[0].getAttribute("d").split("L").length / 2;
        const seen = {
          curves: all(".curve").length, hulls: all(".hull").length, dots: all("circle").length,
          gate: all("#gate")[0].textContent, whole: vertices(),
          overflow: document.documentElement.scrollWidth - innerWidth,
          pictures: all("img").filter((image) => image.naturalWidth > 0).length};
        drag(all(".chart svg")[0], 0.4, 0.99);
        seen.dragged = vertices();
        press("All");
        seen.again = vertices();
        drag(all(".wipe")[0], 0.5, 0.25);
        seen.wipe = getComputedStyle(all("img")[1]).clipPath;
        return seen;""",
        width=500,
    )
    assert (seen["curves"], seen["hulls"], seen["dots"], seen["pictures"]) == (2, 1, 10, 20)
    assert '<!--<script>x&"-44.mp4 needs vmaf.mean>=30, found' in seen["gate"]
    assert seen["whole"] == seen["again"] == 16 > seen["dragged"] >= 8
    assert "25%" in seen["wipe"]
    assert seen["overflow"] <= 0


def test_the_page_of_a_batch_has_its_titles_and_its_failures(here):
    here.make(COMPARISON + "echo r8.y4m,none.mp4 >>jobs.csv; y4m r8.y4m one.y4m -frames:v 1")
    here.run("--jobs jobs.csv --html page.html", 255)
    seen = in_browser(
        here.folder / "page.html",
        """const chooser = all("select")[0];
        chooser.selectedIndex = 1;
        chooser.onchange();
        return [all("table")[1].textContent, all("[role=alert]").map((one) => one.textContent),
                all("section")[0].textContent, all(".curve").length];""",
    )
    assert re.search(r"slowvmafMean\u2212\d+\.\d\d%", seen[0])
    assert seen[1] == ["none.mp4 has no scores: cannot open none.mp4: No such file or directory"]
    assert "late-slow-37.mp4" in seen[2]
    assert "r8-slow-37.mp4" not in seen[2]
    assert seen[3] == 2

    here.run("-r r8.y4m -d one.y4m -n --feature ciede --html one.html")
    text, markup = in_browser(
        here.folder / "one.html", 'return [body.innerText, all("section")[0].innerHTML];'
    )
    assert '"one.y4m" ended before' in text
    assert "1 infinite or undefined" in text
    assert '"NaN' not in markup
