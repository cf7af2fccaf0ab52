// Sampled stacks and call sites.

// Gives rows that have a depth the shape of regions, and returns them as a run.
function asRun(run, rows, total) {
  const regions = rows.map((row) => ({ ...row, path: [row.name], time_in_run: row.time?.avg ?? 0 }));
  return { ranks: run.ranks, time: total, regions };
}

function stacksSection(run, id, title, hint, rows) {
  if (!rows.length) return null;
  const flame = flameGraph(growTree(asRun(run, rows, run.sampling.time)), (frame) => flame.show(frame));
  return section(id, title, hint, flame);
}

function hotTable(run, rows, ...names) {
  const bySelf = rows.map((row) => ({ ...row, time: row.self_time, self_time: undefined, whole: row.time?.avg }));
  return table([...names, ...timeColumns(run, (row) => (row.module === "MPI" ? "mpi" : "work")),
    column("With callees", (row) => row.whole, seconds)], bySelf);
}

const fileAndLine = (location) => html("span", { title: location }, location.split("/").at(-1));

function samplingSections(run) {
  const { sampling } = run, named = textColumn("Function", (row) => row.function);
  if (!sampling) return [];
  const clock = run.metadata["ranktap.sample.clock"] === "wall" ? "wall-clock" : "CPU";
  const hot = sampling.functions.filter((row) => row.self_time);
  return [
    stacksSection(run, "stacks", "Sampled stacks", `Widths are ${clock} time, summed over threads and averaged over ranks. Click to zoom.`, sampling.top_down),
    hot.length > 0 && section("hot-functions", "Hot functions", "Each function's own time.",
      hotTable(run, hot, named, textColumn("Module", (row) => row.module))),
    sampling.lines.length > 0 && section("hot-lines", "Hot lines", "",
      hotTable(run, sampling.lines, textColumn("Line", (row) => row.location, fileAndLine), named)),
    stacksSection(run, "callers", "Bottom-up", "Each function's own time, and beneath it the callers that it was spent for.", sampling.bottom_up),
  ];
}

function callSitesSection(run) {
  const frameText = (frame) => frame.function + (frame.location ? ` (${frame.location.split("/").at(-1)})` : "");
  return run.callsites?.length > 0 && section("callsites", "Call sites", "", table([
    textColumn("Call", (site) => site.call),
    textColumn("From", (site) => site.frames.map(frameText).join(" ‹ ")),
    ...timeColumns(run, () => "mpi"),
    column("Sent", (site) => site.bytes_sent, bytes),
    column("Received", (site) => site.bytes_received, bytes),
  ], run.callsites));
}
