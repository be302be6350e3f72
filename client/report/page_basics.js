// What every part of the page uses: the data, elements, tables and axes.
"use strict";
const {version, table, parts} = JSON.parse(document.getElementById("result").textContent);
const rows = table.rows.map((row, place) => ({...row, part: parts[place]}));
const distinct = (values) => [...new Set(values)];
const titles = distinct(rows.map((row) => row.title));
const metrics = distinct(rows.flatMap((row) => Object.keys(row.metrics)));

const baseName = (path) => path.split("/").pop();
const shortener = (paths) => distinct(paths.map(baseName)).length < distinct(paths).length ? (path) => path : baseName;
const shortName = shortener(rows.map((row) => row.distorted));
const shortTitle = shortener(titles.map(String));
const nameOf = (row) => shortName(row.distorted);
const titleOf = (title) => rows.some((row) => row.reference === title) ? shortTitle(title) : title;
// All values of one metric get the same decimals.
const isLarge = Object.fromEntries(metrics.map((name) => [name, rows.some((row) => Math.abs(row.metrics[name]?.max) >= 10)]));
const show = (value, metric) => typeof value === "number" ? value.toFixed(isLarge[metric] === true || Math.abs(value) >= 10 ? 2 : 4) : value ?? "–";

function clock(seconds, decimals = 3) {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals > 0 ? decimals + 3 : 2, "0");
  const minutes = Math.floor(rounded / 60);
  return minutes < 60 ? `${minutes}:${rest}` : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

// Readers who confuse red and green can tell these apart. Later lines are dashed.
const palette = ["#1f83c7", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#a8674f", "#8a8a8a"];
const styleAt = (place) => ({colour: palette[place % palette.length], dashed: Math.floor(place / palette.length) % 2 === 1});
for (const title of titles) rows.filter((row) => row.title === title).forEach((row, place) => row.style = styleAt(place));

// Text only ever becomes a text node.
function add(parent, tag, text = "", attributes = {}) {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function addLabel(parent, {colour, dashed}, text) {
  add(parent, "span", "", {class: "swatch", style: `border-top-color:${colour};border-top-style:${dashed ? "dotted" : "solid"}`});
  parent.append(text);
}

const strokeOf = ({colour, dashed}) => ({fill: "none", stroke: colour, "stroke-width": 1.6, "stroke-dasharray": dashed ? "4 3" : "",
                                         "stroke-linecap": "round", "stroke-linejoin": "round"});

// A column has a heading, whether it holds text, and a function that gives an item's text or fills its cell.
function addTable(parent, items, columns) {
  const element = add(add(parent, "div", "", {class: "table"}), "table");
  const head = add(element, "tr");
  for (const [heading, isText] of columns) add(head, "th", heading, isText ? {class: "text"} : {});
  for (const item of items) {
    const line = add(element, "tr");
    for (const [, isText, fill] of columns) {
      const cell = add(line, "td", "", isText ? {class: "text"} : {});
      const text = fill(item, cell);
      if (typeof text !== "object") cell.append(text ?? "");
    }
  }
}

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (typeof value === "number") [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low > high) return [0, 1];
  return low === high ? [low - 1, high + 1] : [low, high];
}

const padded = ([low, high], share) => [low - share * (high - low), high + share * (high - low)];

function ticks([low, high], count, steps = null) {
  const rough = (high - low) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = steps?.find((one) => one >= rough) ?? unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const out = [];
  for (let i = Math.ceil(low / step); i * step <= high; ++i) out.push(Number((i * step).toPrecision(10)));
  return out;
}

// Draws at the parent's own width, so that text has its size on any screen. `xTicks` takes how many
// have room, and gives places with their texts. Returns the chart, and the ways from values to pixels.
function addAxes(parent, title, height, xs, ys, xTicks) {
  const width = Math.max(parent.clientWidth, 200);
  const svg = add(parent, "svg", "", {width, height, role: "img", "aria-label": title});
  const [left, right, top, bottom] = [48, width - 20, 8, height - 24];
  const x = (value) => left + (right - left) * (value - xs[0]) / (xs[1] - xs[0]);
  const y = (value) => bottom - (bottom - top) * (value - ys[0]) / (ys[1] - ys[0]);
  for (const tick of ticks(ys, height / 45)) {
    add(svg, "line", "", {x1: left, x2: right, y1: y(tick), y2: y(tick)});
    add(svg, "text", tick, {x: left - 6, y: y(tick) + 4, "text-anchor": "end"});
  }
  for (const [tick, text] of xTicks(width / 90)) {
    add(svg, "line", "", {x1: x(tick), x2: x(tick), y1: bottom, y2: bottom + 4});
    add(svg, "text", text, {x: x(tick), y: height - 6, "text-anchor": "middle"});
  }
  return {svg, x, y, left, right, top, bottom};
}
