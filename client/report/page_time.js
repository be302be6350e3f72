// Each score over time. All charts of a title show one stretch, into which the reader can zoom.
const noStep = 0xffff;
const columnOf = (row, name) => row.part.columns.find((column) => column.name === name);

// A long clip's scores are unpacked only once they are drawn.
function stepsOf(column) {
  if (typeof column.steps === "string") {
    const text = atob(column.steps);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
    column.steps = new Uint16Array(bytes.buffer);
  }
  return column.steps;
}

const scoreOf = (column, step) => column.low + (column.high - column.low) * step / (noStep - 1);

// The lowest and the highest score of the frames from `begin` up to `end`, or null.
function scoresBetween(column, begin, end) {
  const steps = stepsOf(column);
  const each = column.group > 1 ? 2 : 1;
  const last = Math.min(each * Math.ceil(end / column.group), steps.length);
  let low = noStep;
  let high = -1;
  for (let i = each * Math.floor(begin / column.group); i < last; ++i) {
    if (steps[i] < low) low = steps[i];
    if (steps[i] > high && steps[i] !== noStep) high = steps[i];
  }
  return high < 0 ? null : [scoreOf(column, low), scoreOf(column, high)];
}

// Frames are given by their places among those that have scores. All rows of a title pair theirs with
// the same ones of the reference, so the longest tells the time.
class Timeline {
  constructor(titleRows) {
    this.rows = titleRows;
    this.hidden = new Set();
    this.part = titleRows.map((row) => row.part).reduce((one, other) => other.frames_scored > one.frames_scored ? other : one);
    this.length = this.part.frames_scored;
    this.isTimed = !this.part.times.includes(null) && this.timeAt(this.length - 1) > this.timeAt(0);
    this.charts = [];
    this.zoomTo(0, this.length);
  }

  frameAt(place) { return this.part.first_frame + place * this.part.subsample; }

  timeAt(place) {
    const {times, time_spacing: spacing} = this.part;
    const before = Math.floor(place / spacing);
    const frames = Math.min(spacing, this.length - 1 - before * spacing);
    return times[before] + (frames > 0 ? (times[before + 1] - times[before]) * (place - before * spacing) / frames : 0);
  }

  xAt(place) { return this.isTimed ? this.timeAt(place) : this.frameAt(place); }

  // The first place that is not before `x`.
  placeAt(x) {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.xAt(middle) < x) low = middle + 1; else high = middle;
    }
    return low;
  }

  zoomTo(begin, end) {
    const length = Math.min(Math.max(Math.round(end - begin), 8), this.length);
    this.begin = Math.min(Math.max(Math.round((begin + end - length) / 2), 0), this.length - length);
    this.end = this.begin + length;
    this.draw();
  }

  // Both are in lengths of the stretch that is shown.
  move(shift, scale) {
    const length = this.end - this.begin;
    const middle = this.begin + length * (0.5 + shift);
    this.zoomTo(middle - scale * length / 2, middle + scale * length / 2);
  }

  draw() { for (const chart of this.charts) chart(); }

  ticks(xs, count) {
    if (!this.isTimed) return ticks(xs, count).filter(Number.isInteger).map((frame) => [frame, `frame ${frame}`]);
    const steps = xs[1] - xs[0] < count ? null : [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
    return ticks(xs, count, steps).map((time) => [time, clock(time, steps === null ? 2 : 0)]);
  }
}

// Gives for each pixel its first place, and the lowest and highest score there, so that no dip is lost.
function pixelsOf(timeline, row, name, width) {
  const end = Math.min(timeline.end, row.part.frames_scored);
  const frames = Math.ceil((timeline.end - timeline.begin) / width);
  const column = columnOf(row, name);
  const pixels = [];
  for (let place = timeline.begin; place < end; place += frames) pixels.push([place, scoresBetween(column, place, Math.min(place + frames, end))]);
  return pixels;
}

function followPointer(timeline, {svg, left, right, top, bottom}, xs, onPlace) {
  const band = add(svg, "rect", "", {y: top, height: bottom - top, width: 0, fill: "#8886"});
  const pixelOf = (event) => Math.min(Math.max(event.clientX - svg.getBoundingClientRect().left, left), right);
  const placeOf = (pixel) => {
    const x = xs[0] + (xs[1] - xs[0]) * (pixel - left) / (right - left);
    const next = Math.min(timeline.placeAt(x), timeline.end - 1);
    return next > timeline.begin && x - timeline.xAt(next - 1) < timeline.xAt(next) - x ? next - 1 : next;
  };
  let start = null;
  svg.onpointerdown = (event) => { start = pixelOf(event); };
  svg.onpointermove = (event) => {
    const pixel = pixelOf(event);
    band.setAttribute("x", Math.min(start ?? pixel, pixel));
    band.setAttribute("width", Math.max(Math.abs((start ?? pixel) - pixel), 1));
    onPlace(placeOf(pixel));
  };
  const finish = (event) => {
    const [from, to] = extent([start ?? pixelOf(event), pixelOf(event)]);
    start = null;
    band.setAttribute("width", 0);
    onPlace(null);
    if (to - from > 6 && event.type !== "pointercancel") timeline.zoomTo(placeOf(from), placeOf(to) + 1);
  };
  svg.onpointerup = svg.onpointerleave = svg.onpointercancel = finish;
}

function drawTimeChart(box, timeline, name, height) {
  box.textContent = "";
  add(box, "h3", name);
  const shown = timeline.rows.filter((row) => columnOf(row, name) && !timeline.hidden.has(row));
  const lines = shown.map((row) => pixelsOf(timeline, row, name, Math.max(box.clientWidth - 68, 100)));
  const xs = extent([timeline.xAt(timeline.begin), timeline.xAt(timeline.end - 1)]);
  const ys = padded(extent(lines.flat().flatMap(([, scores]) => scores ?? [])), 0.05);
  const axes = addAxes(box, `${name} over time`, height, xs, ys, (count) => timeline.ticks(xs, count));
  shown.forEach((row, place) => {
    const path = lines[place].map(([frame, scores], i) => {
      if (scores === null) return "";
      const x = axes.x(timeline.xAt(frame)).toFixed(1);
      return `${lines[place][i - 1]?.[1] ? "L" : "M"}${x},${axes.y(scores[1]).toFixed(1)}L${x},${axes.y(scores[0]).toFixed(1)}`;
    });
    add(axes.svg, "path", "", {d: path.join(""), ...strokeOf(row.style)});
  });
  const readout = add(box, "div", "", {class: "legend"});
  const tell = (place) => {
    readout.textContent = "";
    add(readout, "span", place === null ? "mean" : `frame ${timeline.frameAt(place)}`, {class: "faint"});
    for (const row of shown) {
      const column = columnOf(row, name);
      const scores = place === null ? [column.mean] : place < row.part.frames_scored ? scoresBetween(column, place, place + 1) : null;
      addLabel(add(readout, "span"), row.style, distinct((scores ?? [null]).map((score) => show(score, name))).join(" to "));
    }
    const missing = shown.reduce((sum, row) => sum + columnOf(row, name).missing, 0);
    if (missing > 0) add(readout, "span", `${missing} infinite or undefined`, {class: "faint"});
  };
  followPointer(timeline, axes, xs, tell);
  tell(null);
}

function addTimeCharts(parent, timeline, names, height) {
  // All boxes come first, since a grid gives each its width only then.
  for (const [box, name] of names.map((one) => [add(parent, "div", "", {class: "chart"}), one])) {
    timeline.charts.push(() => drawTimeChart(box, timeline, name, height));
    timeline.charts.at(-1)();
  }
}

function addTimeControls(parent, timeline) {
  const controls = add(parent, "div", "", {class: "controls"});
  for (const [text, shift, scale] of [["Zoom in", 0, 0.4], ["Zoom out", 0, 2.5], ["Earlier", -0.5, 1], ["Later", 0.5, 1]])
    add(controls, "button", text).onclick = () => timeline.move(shift, scale);
  add(controls, "button", "All").onclick = () => timeline.zoomTo(0, timeline.length);
  add(controls, "span", "or drag across a chart", {class: "faint"});
  if (timeline.rows.length < 2) return;
  const legend = add(parent, "div", "", {class: "legend"});
  for (const row of timeline.rows) {
    const label = add(legend, "label");
    add(label, "input", "", {type: "checkbox", checked: ""}).onchange = () => {
      if (!timeline.hidden.delete(row)) timeline.hidden.add(row);
      timeline.draw();
    };
    addLabel(label, row.style, nameOf(row));
  }
}
