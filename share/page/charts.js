// Charts with axes.

const SERIES_COLOURS = ["work", "mpi", "good", "violet", "bad", "teal"];

function tickStep(top) {
  const power = 10 ** Math.floor(Math.log10(top / 4));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= top / 5);
}

// An empty chart from 0 to at least `top`, with `x` and `y` to place things in it. x runs from 0 to 1.
function chart({ width, height, top, format, xTitle }) {
  const step = tickStep(top || 1);
  const steps = Math.max(1, Math.ceil(top / step - 1e-9));
  const left = 62, right = width - 14, floor = height - 38;
  const x = (share) => left + share * (right - left);
  const y = (value) => floor - (value / (steps * step)) * (floor - 8);
  const node = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Chart by ${xTitle}` },
    svg("text", { x: x(0.5), y: height - 3, "text-anchor": "middle" }, xTitle));
  for (let i = 0; i <= steps; i++) {
    node.append(svg("line", { class: "grid", x1: left, x2: right, y1: y(i * step), y2: y(i * step) }),
      svg("text", { x: left - 8, y: y(i * step) + 4, "text-anchor": "end" }, format(i * step)));
  }
  const label = (share, text) => node.append(svg("text", { x: x(share), y: floor + 17, "text-anchor": "middle" }, text));
  return { node, x, y, label };
}

// A bar is {label, title, parts: [[value, colour], ...]}, stacked from the bottom.
function barChart(bars, options) {
  const total = (parts) => parts.reduce((sum, [value]) => sum + value, 0);
  const { node, x, y, label } = chart({ ...options, top: largest(bars.map((one) => total(one.parts))) });
  const slot = (x(1) - x(0)) / bars.length;
  const width = slot > 8 ? Math.min(0.8 * slot, 90) : slot;
  const labelEvery = 2 ** Math.max(0, Math.ceil(Math.log2(56 / slot)));
  bars.forEach((one, i) => {
    const middle = (i + 0.5) / bars.length;
    let base = 0;
    node.append(svg("g", { "shape-rendering": "crispEdges" }, svg("title", {}, one.title), one.parts.map(([value, colour]) => {
      base += value;
      return svg("rect", { x: x(middle) - width / 2, width, y: y(base), height: y(0) - y(value), fill: `var(--${colour})` });
    })));
    if (i % labelEvery === 0) label(middle, one.label);
  });
  return node;
}

// `places` are {share, label} along x. A series is {name, colour, values, ranges, dashed}.
function lineChart(places, series, options) {
  const top = largest(series.flatMap((one) => [...one.values, ...(one.ranges?.flat() ?? [])]));
  const { node, x, y, label } = chart({ width: 560, height: 280, top, ...options });
  let lastLabel = -1;
  for (const place of places) {
    if (place.share - lastLabel < 0.08) continue;
    label(place.share, place.label);
    lastLabel = place.share;
  }
  for (const one of series) {
    const stroke = `var(--${one.colour})`;
    const marks = places.map((place, i) => ({ ...place, value: one.values[i], range: one.ranges?.[i] }))
      .filter((mark) => Number.isFinite(mark.value));
    node.append(svg("polyline", {
      points: marks.map((mark) => `${x(mark.share)},${y(mark.value)}`).join(" "),
      fill: "none", stroke, "stroke-width": 2, "stroke-dasharray": one.dashed && "5 5",
    }));
    for (const { share, value, range, label: at } of one.dashed ? [] : marks) {
      if (range) node.append(svg("path", { stroke, d: `M${x(share) - 5},${y(range[0])}h10h-5V${y(range[1])}h-5h10`, fill: "none" }));
      node.append(svg("circle", { cx: x(share), cy: y(value), r: 3.5, fill: stroke },
        svg("title", {}, `${one.name} at ${at}: ${options.format(value)}`)));
    }
  }
  return [node, legend(series.map((one) => [one.name, one.colour]))];
}

