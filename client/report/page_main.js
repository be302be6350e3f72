// The page from top to bottom.
const body = document.body;
const scored = rows.filter((row) => row.part !== null);
const misses = (row) => row.requirements.filter((verdict) => !verdict.met);

// A long list is folded away after its first lines.
function addLines(parent, texts, shownCount, attributes) {
  for (const text of texts.slice(0, shownCount)) add(parent, "div", text, attributes);
  if (texts.length <= shownCount) return;
  const rest = add(parent, "details");
  add(rest, "summary", `${texts.length - shownCount} more`);
  for (const text of texts.slice(shownCount)) add(rest, "div", text, attributes);
}

function addHeading() {
  const heading = titles.length === 1 ? `Quality against ${titleOf(titles[0])}` : `Quality of ${rows.length} encodes of ${titles.length} titles`;
  document.title = `${heading}: vmafc report`;
  add(body, "h1", heading);
  const facts = scored.slice(0, 1).flatMap(({part}) => [
    ...titles.length === 1 ? [part.reference.format] : [],
    ...part.models.map((model) => model.version ?? baseName(model.path)),
    `vmafc ${version} on ${part.device}`,
  ]);
  add(body, "p", facts.join(" · "), {class: "faint"});
}

function addVerdict() {
  const requirements = rows[0].requirements.map((verdict) => verdict.requirement);
  if (requirements.length === 0) return;
  const missed = rows.filter((row) => misses(row).length > 0);
  const banner = add(body, "div", "", {class: `banner ${missed.length > 0 ? "missed" : "passed"}`, id: "gate"});
  add(banner, "b", missed.length > 0 ? `Missed by ${missed.length} of ${rows.length}: ` : "Passed: ");
  banner.append(requirements.join(", "));
  addLines(banner, missed.flatMap((row) => misses(row).map((verdict) => `${nameOf(row)} ${verdict.text}`)), 4, {});
}

function addSummary() {
  const [main, ...others] = metrics;
  const statistics = Object.keys(scored[0]?.metrics[main] ?? {}).filter((key) => !["mean", "max"].includes(key));
  const meanOf = (row, name) => show(row.part === null ? null : columnOf(row, name)?.mean, name);
  const gate = (row, cell) => add(cell, "span", misses(row).length > 0 ? "missed" : "passed", {class: misses(row).length > 0 ? "bad" : "good"});
  addTable(body, rows, [
    ["Encode", true, (row, cell) => addLabel(cell, row.style, nameOf(row))],
    ...main === undefined ? [] : [[main, false, (row, cell) => add(cell, "b", meanOf(row, main))]],
    ...rows[0].requirements.length > 0 ? [["Gate", true, gate]] : [],
    ["kb/s", false, (row) => row.bitrate === null ? "–" : Math.round(row.bitrate)],
    ...titles.length > 1 ? [["Title", true, (row) => titleOf(row.title)]] : [],
    ...rows.some((row) => row.series !== null) ? [["Series", true, (row) => row.series ?? ""]] : [],
    ["Format", false, (row) => [row.codec, row.part?.distorted.format].filter(Boolean).join(" ")],
    ["Frames", false, (row) => row.frames + (row.status === "complete" ? "" : ", incomplete")],
    ...statistics.map((key) => [key.replace("_", " "), false, (row) => show(row.metrics[main]?.[key], main)]),
    ...others.map((name) => [name, false, (row) => meanOf(row, name)]),
  ]);
}

// A map lies over both pictures. Its colours go by the root of a pixel's share of the maximum.
function addMaps(figure, wipe, maps, colours) {
  const overlay = add(wipe, "img", "", {class: "map"});
  const caption = add(figure, "figcaption");
  const chooser = add(add(caption, "label", "Map "), "select");
  for (const name of [...maps.map((map) => map.name), "none"]) add(chooser, "option", name);
  const opacity = add(add(caption, "label", "Opacity "), "input", "", {type: "range", min: 0, max: 1, step: 0.05, value: 0.75});
  const scale = add(caption, "div", "", {class: "scale", style: `--colours:${colours.map((colour) => `rgb(${colour})`)}`});
  chooser.onchange = opacity.oninput = () => {
    const map = maps[chooser.selectedIndex];
    overlay.style.opacity = map === undefined ? 0 : opacity.value;
    scale.style.visibility = map === undefined ? "hidden" : "";
    if (map === undefined) return;
    Object.assign(overlay, {src: "data:image/png;base64," + map.image, alt: `Where ${map.name} finds errors`});
    scale.textContent = "";
    colours.forEach((_, step) => add(scale, "span", `${Number((map.maximum * (step / (colours.length - 1)) ** 2).toPrecision(2))}`));
  };
  chooser.onchange();
}

// The reference lies to the left of the line, and the encode to the right.
function addWipe(parent, row, worst) {
  const figure = add(parent, "figure");
  const viewport = add(figure, "div", "", {class: "viewport"});
  const shape = row.part.scored_format.split(" ")[0].replace("x", "/");
  const wipe = add(viewport, "div", "", {class: "wipe", style: `aspect-ratio:${shape};--wipe:50%`});
  const names = [`Reference, frame ${worst.reference_frame}`, `Encode, frame ${worst.distorted_frame}`];
  worst.images.forEach((image, side) => add(wipe, "img", "", {src: "data:image/png;base64," + image, alt: names[side]}));
  const caption = add(figure, "figcaption");
  add(caption, "span", names[0]);
  const slider = add(caption, "input", "", {type: "range", min: 0, max: 100, step: 0.1, value: 50, "aria-label": "Wipe"});
  add(caption, "span", names[1]);
  slider.oninput = () => wipe.style.setProperty("--wipe", `${slider.value}%`);
  wipe.onpointerdown = wipe.onpointermove = (event) => {
    if (event.buttons === 0) return;
    slider.value = 100 * (event.clientX - wipe.getBoundingClientRect().left) / wipe.clientWidth;
    slider.oninput();
  };
  const zoom = add(caption, "button", "Zoom");
  zoom.onclick = () => {
    zoom.textContent = wipe.classList.toggle("zoomed") ? "Fit" : "Zoom";
    viewport.scrollTo(wipe.clientWidth * slider.value / 100 - viewport.clientWidth / 2, (wipe.clientHeight - viewport.clientHeight) / 2);
  };
  if (worst.maps) addMaps(figure, wipe, worst.maps, row.part.map_colours);
}

function addWorst(parent, titleRows) {
  add(parent, "h2", "Worst frames");
  add(parent, "p", "Drag across a picture to wipe between the reference, on the left, and the encode.", {class: "faint"});
  for (const row of titleRows) {
    const mapped = (row.part.mapped ?? []).filter((one) => one.images);
    const frames = [
      ...row.part.worst.map((worst) => ({...worst, ...mapped.find((one) => one.frame === worst.frame)})),
      ...mapped.filter((one) => row.part.worst.every((worst) => worst.frame !== one.frame)),
    ];
    for (const worst of frames.filter((one) => one.images || frames.every((other) => !other.images))) {
      const why = worst.name === undefined ? `chosen frame ${worst.frame}` : `${worst.name} ${show(worst.value, worst.name)}`;
      addLabel(add(parent, "h3"), row.style, `${nameOf(row)}: ${why}${worst.time === null ? "" : " at " + clock(worst.time)}`);
      if (worst.images) addWipe(parent, row, worst);
    }
  }
}

// Returns what draws its charts anew.
function showTitle(section, title) {
  section.textContent = "";
  const rates = add(section, "div");
  const drawRates = () => {
    rates.textContent = "";
    addRates(rates, title);
  };
  drawRates();
  const titleRows = scored.filter((row) => row.title === title);
  if (titleRows.length === 0) return drawRates;
  const timeline = new Timeline(titleRows);
  const columns = titleRows.flatMap((row) => row.part.columns);
  const large = metrics.filter((name) => columns.some((column) => column.large && column.name === name));
  const small = distinct(columns.map((column) => column.name)).filter((name) => !large.includes(name));
  add(section, "h2", "Over time");
  addTimeControls(section, timeline);
  addTimeCharts(section, timeline, large, 280);
  if (small.length > 0) {
    const more = add(section, "details");
    add(more, "summary", `${small.length} more scores over time`);
    more.addEventListener("toggle", () => addTimeCharts(add(more, "div", "", {class: "grid"}), timeline, small, 170), {once: true});
  }
  addWorst(section, titleRows);
  return () => {
    drawRates();
    timeline.draw();
  };
}

addHeading();
addVerdict();
const failures = rows.filter((row) => row.part === null).map((row) => `${nameOf(row)} has no scores: ${row.error}`);
addLines(body, distinct([...failures, ...rows.flatMap((row) => row.warnings.map((warning) => warning.text))]), 5, {class: "banner warning", role: "alert"});
addSummary();
const remarksOf = (row) => [...row.part.conversions, ...row.part.notes]
    .map((text) => rows.length > 1 && !text.includes(row.distorted) && !text.includes(row.reference) ? `${nameOf(row)}: ${text}` : text);
addLines(body, distinct(scored.flatMap(remarksOf)), 3, {class: "faint"});
addBdRates(body);
const chooser = titles.length > 1 ? add(add(body, "h2", "Title "), "select", "", {"aria-label": "Title"}) : null;
const section = add(body, "section");
let redraw = showTitle(section, titles[0]);
if (chooser !== null) {
  for (const title of titles) add(chooser, "option", titleOf(title));
  chooser.onchange = () => redraw = showTitle(section, titles[chooser.selectedIndex]);
}
let drawnWidth = section.clientWidth;
new ResizeObserver(() => {
  if (drawnWidth !== section.clientWidth) requestAnimationFrame(redraw);
  drawnWidth = section.clientWidth;
}).observe(section);
