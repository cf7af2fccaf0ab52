// The page of `ranktap replay`.

const changeColumn = (title, old, now) =>
  column(title, (row) => (old(row) > 0 ? now(row) / old(row) - 1 : undefined), signed(percent));

const predictionColumns = [
  column("Measured", (row) => row.measured, seconds),
  column("Predicted", (row) => row.predicted, seconds),
  changeColumn("Change", (row) => row.measured, (row) => row.predicted),
];

function sweepSections({ sweep, jobs, measured }) {
  const { points, parameter } = sweep;
  // A logarithmic axis has no 0, so such a sweep is spaced evenly.
  const places = placePoints(points.map((point) => ({ value: point.label, scale: points[0].value ? point.value : 1 })));
  const curves = jobs.length === 1
    ? [{ name: "Predicted", colour: "mpi", values: points.map((point) => point.predicted) }]
    : jobs.map((job, i) => ({ name: job.trace, colour: SERIES_COLOURS[i % SERIES_COLOURS.length], values: points.map((point) => point.jobs[i]) }));
  return sideBySide(
    section("curve", `Run time by ${parameter}`, sweep.text, lineChart(places,
      [{ name: "Measured", colour: "grey", dashed: true, values: points.map(() => measured) }, ...curves],
      { format: seconds, xTitle: parameter })),
    section("sweep", "Points", "", table([
      column(parameter, (point) => point.value, (_, point) => point.label),
      column("Predicted", (point) => point.predicted, seconds),
      changeColumn("Against measured", () => measured, (point) => point.predicted),
    ], points)));
}

function jobSections(job, i, jobs) {
  const of = jobs.length > 1 ? ` of ${job.trace}` : "";
  const most = largest(job.regions.flatMap((region) => [region.measured, region.predicted]));
  return [
    job.not_replayed.length > 0 && section(`omitted${i}`, `Calls${of} that were not replayed`,
      "They keep their measured time; on the ideal network only file I/O does.", table([
        textColumn("Function", (omission) => omission.function),
        column("Count", (omission) => omission.count, count),
        textColumn("Because", (omission) => omission.reason),
      ], job.not_replayed)),
    job.regions.length > 0 && section(`regions${i}`, `Regions${of}`, "With all inside them, averaged over ranks.", table([
      pathColumn, ...predictionColumns,
      column("", (region) => region.predicted, (time, region) =>
        html("div", {}, bar([region.measured / most, "grey", "Measured"]), bar([time / most, "mpi", "Predicted"]))),
    ], job.regions)),
  ];
}

function replayPage(replay) {
  const { measured, predicted, jobs, sweep } = replay;
  return [
    heading(`Replay on ${replay.network}`,
      faint([`${count(replay.nodes_used)} of ${counted(replay.nodes, "node")}`, replay.shape, replay.options].filter(Boolean).join(" · ")),
      replay.notes.map(warning)),
    tiles([["Measured", seconds(measured)], ["Predicted", seconds(predicted)],
      ["Change", signed(percent)(predicted / measured - 1), predicted > measured ? "bad" : "good"], ["Bound by", sweep?.bound]]),
    sweep && sweepSections(replay),
    section("jobs", "Jobs", "", table([
      textColumn("Trace", (job) => job.trace), column("Ranks", (job) => job.ranks, count), ...predictionColumns,
      column("Messages", (job) => job.messages, count), column("Collectives", (job) => job.collectives, count),
    ], jobs)),
    ...jobs.flatMap(jobSections),
  ];
}
