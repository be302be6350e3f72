// Quality against bitrate: a curve for each series and size, the hulls, and the BD-rates.
const signed = (value, decimals, unit = "") => value === null ? "none" : `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(decimals)}${unit}`;

function addBdRates(parent) {
  if (table.bd_rates.length === 0) return;
  add(parent, "h2", `BD-rates against ${table.bd_rates[0].anchor}`);
  add(parent, "p", "Below 0, a series needs fewer bits for the same quality.", {class: "faint"});
  const figure = (text) => (result, cell) => add(cell, result.title === null ? "b" : "span", text(result));
  addTable(parent, table.bd_rates, [
    ["Series", true, (result) => result.series],
    ["Metric", true, (result) => result.metric],
    ["Title", true, figure((result) => result.title === null ? "Mean" : titleOf(result.title))],
    ["BD-rate", false, figure((result) => signed(result.percent, 2, "%"))],
    ["BD-quality", false, figure((result) => signed(result.quality, 4))],
    ["", true, (result) => result.remark ?? ""],
  ]);
}

function bitrateTicks([low, high], count) {
  const factors = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]].find((some) => some.length * (high - low) <= count) ?? [1];
  const round = [];
  for (let power = Math.floor(low); power <= high; ++power) round.push(...factors.map((factor) => factor * 10 ** power));
  const inside = round.filter((rate) => Math.log10(rate) >= low && Math.log10(rate) <= high);
  return (inside.length >= 2 ? inside : ticks([10 ** low, 10 ** high], count))
      .map((rate) => [Math.log10(rate), rate < 1000 ? `${Number(rate.toPrecision(6))} kb/s` : `${rate / 1000} Mb/s`]);
}

function addRateChart(parent, title, metric) {
  const mean = (row) => row.metrics[metric]?.mean;
  const points = rows.filter((row) => row.title === title && row.status === "complete" && row.bitrate > 0 && typeof mean(row) === "number")
      .sort((one, other) => one.bitrate - other.bitrate);
  if (points.length < 2) return;
  const box = add(parent, "div", "", {class: "rates"});
  add(box, "h3", `Mean ${metric}`);
  const xs = padded(extent(points.map((row) => Math.log10(row.bitrate))), 0.06);
  const {svg, x, y} = addAxes(box, `${metric} against bitrate`, 320, xs, padded(extent(points.map(mean)), 0.08), (count) => bitrateTicks(xs, count));
  const placeOf = (row) => ({cx: x(Math.log10(row.bitrate)), cy: y(mean(row))});
  const through = (some) => some.map(placeOf).map(({cx, cy}) => `${cx},${cy}`).join(" ");
  const legend = add(box, "div", "", {class: "legend"});
  const readout = add(box, "div", "", {class: "legend faint"});
  const hasSizes = distinct(points.map((row) => row.size)).length > 1;
  const hulls = table.ladders.filter((ladder) => hasSizes && ladder.title === title && ladder.metric === metric);
  for (const {hull} of hulls) {
    add(svg, "polyline", "", {...strokeOf({colour: "#8885"}), "stroke-width": 9, points: through(hull.map((place) => rows[place])), class: "hull"});
  }
  // Names follow the rows' order, so that a series has one colour in every chart.
  const curveOf = (row) => [row.series, hasSizes ? row.size : null].filter((part) => part !== null).join(", ");
  distinct(rows.filter((row) => points.includes(row)).map(curveOf)).forEach((name, place) => {
    const curve = points.filter((row) => curveOf(row) === name);
    const style = styleAt(place);
    add(svg, "polyline", "", {...strokeOf(style), points: through(curve), class: "curve"});
    if (name !== "") addLabel(add(legend, "span"), style, name);
    for (const row of curve) {
      const dot = add(svg, "circle", "", {...placeOf(row), r: 4.5, fill: style.colour, stroke: "transparent", "stroke-width": 14});
      dot.onpointerenter = () => readout.textContent = `${nameOf(row)}: ${Math.round(row.bitrate)} kb/s, ${metric} ${show(mean(row), metric)}`;
    }
  });
  if (hulls.length > 0) addLabel(add(legend, "span"), {colour: "#8885"}, "convex hull");
}

function addRates(parent, title) {
  const own = rows.filter((row) => row.title === title);
  if (own.length < 2) return;
  add(parent, "h2", "Quality against bitrate");
  for (const metric of metrics.slice(0, 3)) addRateChart(parent, title, metric);
  for (const ladder of table.ladders.filter((one) => one.title === title)) {
    const lead = ladder.series === null ? "" : `${ladder.series}: `;
    for (const {from, to, bitrate, crossing} of ladder.switches) {
      const where = crossing ? "" : ", where the encodes of one of them begin or end";
      add(parent, "p", `${lead}${to} overtakes ${from} in ${ladder.metric} at ${Math.round(bitrate)} kb/s${where}.`);
    }
    const cheapest = rows[ladder.cheapest];
    if (cheapest) add(parent, "p", `${lead}${nameOf(cheapest)}, at ${Math.round(cheapest.bitrate)} kb/s, is the cheapest encode that reaches the target.`);
  }
  if (own.some((row) => row.part !== null && row.bitrate === null))
    add(parent, "p", "Encodes without a known bitrate are left out. Give --bitrate after their -d.", {class: "faint"});
}
