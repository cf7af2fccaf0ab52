// The pages of `ranktap scaling` and `ranktap diff`.

const pointLabel = (point) => point.value ?? String(point.ranks);

// Logarithmic, unless some points have the same scale.
function placePoints(points) {
  const distinct = new Set(points.map((point) => point.scale)).size === points.length;
  const at = points.map((point, i) => (distinct ? Math.log(point.scale) : i));
  return points.map((point, i) => ({
    label: pointLabel(point),
    share: points.length > 1 ? 0.04 + (0.92 * (at[i] - at[0])) / (at.at(-1) - at[0]) : 0.5,
  }));
}

function scalingCharts({ points, regions, weak, by }) {
  const places = placePoints(points), of = (key) => points.map((point) => point[key]);
  const curves = (id, title, hint, format, series) =>
    section(id, title, hint, lineChart(places, series, { format, xTitle: by ?? "ranks" }));
  const ideal = (values) => ({ name: "Ideal", colour: "grey", dashed: true, values });
  const gain = points.map((point) => point.scale / points[0].scale);
  const efficiencies = [["Scaling", "efficiency"], ["Parallel", "parallel"], ["Load balance", "load_balance"], ["Communication", "communication"]]
    .map(([name, key], i) => ({ name, colour: SERIES_COLOURS[i], values: of(key) }))
    .filter((series) => series.values.some(Number.isFinite));
  return [
    sideBySide(
      curves("time", "Run time", points.some((point) => point.runs > 1) ? "Whiskers span the repeats." : "One run at each point.", seconds, [
        ideal(gain.map((factor) => points[0].time / (weak ? 1 : factor))),
        { name: "Measured", colour: "work", values: of("time"), ranges: points.map((point) => point.runs > 1 && [point.time_min, point.time_max]) }]),
      curves("efficiency", "Efficiency", `Scaling is relative to ${places[0].label}.`, (share) => `${Math.round(100 * share)}%`,
        [ideal(gain.map(() => 1)), ...efficiencies])),
    sideBySide(
      curves("speedup", weak ? "Scaled speed-up" : "Speed-up", `Relative to ${places[0].label}.`, (value) => `${Number(value.toPrecision(3))}×`,
        [ideal(gain), { name: "Measured", colour: "work", values: of("speedup") }]),
      regions.length > 0 && curves("curves", "Regions that stop scaling", "Self time, averaged over ranks.", seconds,
        regions.slice(0, SERIES_COLOURS.length).map((region, i) =>
          ({ name: pathText(region.path.slice(-2)), colour: SERIES_COLOURS[i], values: region.self_times })))),
  ];
}

const pathColumn = textColumn("Region", (region) => pathText(region.path), (_, region) => pathLabel(region.path));

// The account of the run, and the tables of modes and plug-ins.
const rowNameColumn = textColumn("Name", (row) => row.label ?? row.name);
const KNOWN_UNITS = new Map([["s", seconds], ["bytes", bytes]]);
const formatOf = ({ unit }) => KNOWN_UNITS.get(unit) ?? ifKnown((value) => amount(value, unit === "count" ? "" : unit));
const hintOf = (sheet) => `By ${sheet.column}${sheet.unit === "s" ? ", for the average rank" : ""}.`;
const comparedAccount = (study, draw) => study.account && section("account", study.account.title, hintOf(study.account), draw(study.account));
const comparedTables = (study, draw) =>
  Object.entries(study.tables).map(([name, sheet]) => section(`table-${name}`, sheet.title, hintOf(sheet), draw(sheet)));

function scalingPage(study) {
  const { points, regions } = study, first = pointLabel(points[0]), last = points.at(-1);
  const byPoint = (sheet) => table([rowNameColumn,
    ...points.map((point, i) => column(`At ${pointLabel(point)}`, (row) => row.values[i], formatOf(sheet)))], sheet.rows);
  return [
    heading(`${study.weak ? "Weak" : "Strong"} scaling by ${study.by ?? "ranks"}`,
      faint(`Efficiency is ${percent(last.efficiency)} at ${pointLabel(last)}, relative to ${first}.`), study.notes.map(warning)),
    section("regions", regions.length ? "What stops scaling first" : "No region stops scaling",
      regions.length > 0 && `Self times. The loss is against perfect scaling, at ${pointLabel(last)}.`, table([
        pathColumn,
        column("From", (region) => region.stops_at, (at) => pointLabel(points[at])),
        column(`At ${first}`, (region) => region.self_times[0], seconds),
        column(`At ${pointLabel(last)}`, (region) => region.self_times.at(-1), seconds),
        column("Lost", (region) => region.seconds, seconds),
        column("Of the run", (region) => region.seconds / last.time, percent),
        column("", (region) => region.seconds / last.time, (share) => bar([share, "bad"])),
      ], regions)),
    ...scalingCharts(study),
    section("points", "Points", "", table([
      textColumn(study.by, (point) => point.value),
      column("Ranks", (point) => point.ranks, count),
      column("Runs", (point) => point.runs, count),
      column("Time", (point) => point.time, seconds),
      column("Spread", (point) => point.time_deviation, seconds),
      column("Speed-up", (point) => point.speedup, ifKnown((value) => value.toFixed(2))),
      ...[["Efficiency", "efficiency"], ["In MPI", "mpi_share"], ["Parallel", "parallel"], ["Load balance", "load_balance"], ["Communication", "communication"]]
        .map(([title, key]) => column(title, (point) => point[key], percent)),
    ], points)),
    comparedAccount(study, byPoint),
    ...comparedTables(study, byPoint),
  ];
}

const amountOf = (change) => change.new - change.old;
const toneOf = (change) => (change.significant === false || !amountOf(change) ? "faint" : amountOf(change) > 0 ? "bad" : "good");

function changesTable(regions, nameColumn = pathColumn) {
  const most = largest(regions.map((region) => Math.abs(amountOf(region.self_time))));
  const growth = (title, key) =>
    column(title, (region) => (region.status === "both" && region[key]?.change) || undefined, signed(percent));

  function divergingBar(ns, { self_time: change }) {
    const half = Math.abs(ns) / most / 2;
    return bar([ns > 0 ? 0.5 : 0.5 - half], [half, toneOf(change) === "faint" ? "grey" : toneOf(change)]);
  }

  return table([
    nameColumn,
    textColumn("Status", (region) => (region.status === "both" ? undefined : region.status)),
    column("Old", (region) => region.self_time.old, seconds),
    column("New", (region) => region.self_time.new, seconds),
    column("Change", (region) => amountOf(region.self_time), (ns, region) => html("span", { class: toneOf(region.self_time) }, signed(seconds)(ns))),
    column("", (region) => amountOf(region.self_time), divergingBar),
    column("Noise", (region) => region.self_time.noise, seconds),
    growth("With children", "time"), growth("Calls", "calls"), growth("Bytes", "bytes"),
  ], regions);
}

function changedSheet(sheet) {
  if (sheet.unit === "s") return changesTable(sheet.rows.map((row) => ({ ...row, self_time: row.value })), rowNameColumn);
  return table([
    rowNameColumn,
    textColumn("Status", (row) => (row.status === "both" ? undefined : row.status)),
    column("Old", (row) => row.value.old, formatOf(sheet)),
    column("New", (row) => row.value.new, formatOf(sheet)),
    column("Change", (row) => row.value.change, signed(percent)),
  ], sheet.rows);
}

function diffPage(diff) {
  const side = (label, group) => [
    `${label}: ${counted(group.runs, "run")}${group.ranks ? ` of ${counted(group.ranks, "rank")}` : ""}`,
    seconds(group.time) + (group.runs > 1 ? ` ± ${seconds(group.time_deviation)}` : "")];
  const absent = (value) => value ?? html("span", { class: "faint" }, "(absent)");
  return [
    heading(`${diff.old.name} → ${diff.new.name}`, html("p", {}, diff.text)),
    tiles([side("Old", diff.old), side("New", diff.new), ["Change", signed(percent)(diff.time.change), toneOf(diff.time)],
      [`Gate at ${percent(diff.gate?.limit)}`, diff.gate && (diff.gate.failed ? "Failed" : "Passed"), diff.gate?.failed ? "bad" : "good"]]),
    comparedAccount(diff, changedSheet),
    section("regions", "Regions", "Self time, averaged over ranks, the largest change first. Changes within the noise are grey.", changesTable(diff.regions)),
    ...modeDiffSections(diff),
    ...comparedTables(diff, changedSheet),
    diff.metadata.length > 0 && section("metadata", "Metadata that differs", "", table([
      textColumn("Key", (fact) => fact.key),
      textColumn("Old", (fact) => fact.old ?? null, absent),
      textColumn("New", (fact) => fact.new ?? null, absent),
    ], diff.metadata)),
  ];
}

