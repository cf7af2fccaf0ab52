// Time by rank, and the heat map of messages between ranks.

const MOST_BARS = 256, MOST_CELLS = 128;

const blockText = (first, block, size) =>
  block > 1 && first + 1 < size ? `ranks ${first}–${Math.min(first + block, size) - 1}` : `rank ${first}`;
const blockFor = (size, cells) => 2 ** Math.max(0, Math.ceil(Math.log2(size / cells)));

// {rank, time, work} in seconds for each rank that has the region; undefined if the file lacks them.
function rankTimes(run, region) {
  if (!region.parent) return run.per_rank?.map((one) => ({ ...one, work: one.time - (one.mpi_time ?? 0) }));
  const times = region.rank_and_ns, work = region.rank_and_ns_outside_mpi ?? times;
  return times && Array.from({ length: times.length / 2 }, (_, i) =>
    ({ rank: times[2 * i], time: times[2 * i + 1] / 1e9, work: isMpi(region) ? 0 : work[2 * i + 1] / 1e9 }));
}

// A bar for many ranks shows their busiest, so that no straggler is averaged away.
function rankChart(run, region) {
  const times = rankTimes(run, region), block = blockFor(run.ranks, MOST_BARS);
  if (!times) return faint("This file does not have each rank's time here.");
  const split = region.parent ? isMpi(region) || region.rank_and_ns_outside_mpi : run.mpi_time;
  const busiest = Array.from({ length: Math.ceil(run.ranks / block) });
  for (const one of times) {
    const i = Math.floor(one.rank / block);
    if (!busiest[i] || (one.work - busiest[i].work || one.time - busiest[i].time) > 0) busiest[i] = one;
  }
  const bars = busiest.map((one, i) => ({
    label: String(i * block),
    parts: one ? [[one.work, "work"], [Math.max(0, one.time - one.work), "mpi"]] : [],
    title: one && `Rank ${one.rank}${one.host ? ` on ${one.host}` : ""}: ${seconds(one.time)}` +
      (split ? `, ${seconds(one.work)} outside MPI` : ""),
  }));
  const xTitle = block > 1 ? `rank (each bar is the busiest of ${block})` : "rank";
  return [barChart(bars, { width: Math.max(320, Math.min(1160, innerWidth - 80)), height: 230, format: seconds, xTitle }),
    split && legend([["Outside MPI", "work"], ["In MPI", "mpi"]])];
}

function themeColour(name) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

// The matrix is packed as from, to, messages, bytes. A view is {from, to, span}, in ranks.
function sumCells(run, view) {
  const block = Math.max(run.matrix_block ?? 1, blockFor(view.span, MOST_CELLS));
  const side = Math.ceil(view.span / block), matrix = run.matrix;
  const cells = { block, side, messages: new Float64Array(side * side), bytes: new Float64Array(side * side) };
  for (let i = 0; i < matrix.length; i += 4) {
    const row = Math.floor((matrix[i] - view.from) / block), across = Math.floor((matrix[i + 1] - view.to) / block);
    if (row < 0 || row >= side || across < 0 || across >= side) continue;
    cells.messages[row * side + across] += matrix[i + 2];
    cells.bytes[row * side + across] += matrix[i + 3];
  }
  return cells;
}

// The scale is a square root, so that light traffic still shows. Returns the largest value.
function paintCells(canvas, side, values) {
  const low = themeColour("heat-low"), high = themeColour("heat-high"), most = largest(values);
  const image = new ImageData(side, side);
  values.forEach((value, i) => {
    const heat = Math.sqrt(value / most);
    if (value) image.data.set([...low.map((from, j) => from + heat * (high[j] - from)), 255], 4 * i);
  });
  canvas.width = canvas.height = side;
  canvas.getContext("2d").putImageData(image, 0, 0);
  return most;
}

// In pixels. A few ranks need little room.
const mapSide = (run) => Math.min(420, 150 + 24 * run.ranks);

function heatMap(run) {
  const whole = { from: 0, to: 0, span: run.ranks };
  const canvas = html("canvas", { role: "img", "aria-label": "Messages between ranks" });
  const readout = html("p", { class: "readout" }), scale = html("div", { class: "legend" });
  const down = html("div", { class: "axis down" }), across = html("div", { class: "axis" });
  const quantity = html("select", { "aria-label": "Quantity", onchange: () => draw(view) },
    html("option", {}, "bytes"), html("option", {}, "messages"));
  const zoomOut = html("button", { class: "control", onclick: () => draw(whole) }, "All ranks");
  let view, cells;

  function draw(newView) {
    view = newView;
    cells = sumCells(run, view);
    const most = paintCells(canvas, cells.side, cells[quantity.value]);
    for (const [axis, first] of [[down, view.from], [across, view.to]]) {
      const step = cells.block * blockFor(cells.side, 8);
      replace(axis, Array.from({ length: Math.ceil(view.span / step) }, (_, i) =>
        html("span", { style: `--at:${(100 * (i * step / cells.block + 0.5)) / cells.side}%` }, first + i * step)));
    }
    replace(scale, html("span", {}, "0", html("i", { class: "ramp" }), (quantity.value === "bytes" ? bytes : count)(most)),
      cells.block > 1 && html("span", { class: "faint" }, `A cell is ${cells.block} × ${cells.block} ranks.`),
      canZoom() && html("span", { class: "faint" }, "Click to zoom."));
    zoomOut.hidden = view === whole;
  }

  const canZoom = () => cells.side > 32 || cells.block > (run.matrix_block ?? 1);

  function cellAt(event) {
    const box = canvas.getBoundingClientRect();
    const index = (offset) => Math.max(0, Math.min(cells.side - 1, Math.floor((offset / box.width) * cells.side)));
    const row = index(event.clientY - box.top), place = index(event.clientX - box.left);
    return { index: row * cells.side + place, from: view.from + row * cells.block, to: view.to + place * cells.block };
  }

  canvas.onmousemove = (event) => {
    const { index, from, to } = cellAt(event);
    readout.textContent = `From ${blockText(from, cells.block, run.ranks)} to ${blockText(to, cells.block, run.ranks)}: ` +
      `${counted(cells.messages[index], "message")}, ${bytes(cells.bytes[index])}`;
  };
  canvas.onclick = (event) => {
    if (!canZoom()) return;
    const { from, to } = cellAt(event), unit = run.matrix_block ?? 1;
    const span = Math.max(32 * unit, blockFor(view.span, 8));
    const around = (rank) => unit * Math.ceil(Math.max(0, Math.min(run.ranks - span, rank - span / 2)) / unit);
    draw({ from: around(from), to: around(to), span });
  };
  matchMedia("(prefers-color-scheme: dark)").onchange = () => draw(view);
  draw(whole);
  return [quantity, zoomOut, html("div", { class: "map", style: `--side:${mapSide(run)}px` },
    html("span", { class: "sender" }, "sender"), down, canvas, across, html("span", { class: "receiver" }, "receiver")), scale, readout];
}

