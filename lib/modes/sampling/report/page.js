// Sampled stacks as flame graphs, and sampled functions in a diff.

function stacksSection(run, id, title, hint, rows) {
  if (!rows.length) return null;

  // A flame graph draws a run's regions, so the rows take that shape.
  const regions = rows.map((row) => ({ ...row, path: [row.name], time_in_run: row.time?.avg ?? 0 }));
  const root = growTree({ ranks: run.ranks, time: run.sampling.time, regions });
  const flame = flameGraph(root, (frame) => flame.show(frame));
  return section(id, title, hint, flame);
}

modeScripts.sampling = {
  flame(run) {
    const clock = ["wall", "mixed"].includes(run.metadata["ranktap.sample.clock"]) ? "wall-clock" : "CPU";
    return run.sampling && stacksSection(run, "stacks", "Where the time goes",
      `Sampled stacks. Widths are ${clock} time, summed over threads and averaged over ranks. Click to zoom.`, run.sampling.top_down);
  },

  run(run, tables) {
    return [...tables, run.sampling && stacksSection(run, "callers", "Bottom-up",
      "Each function's own time, and beneath it the callers that it was spent for.", run.sampling.bottom_up)];
  },

  diff(diff) {
    return diff.functions && section("functions", "Sampled functions", "Each function's own time.",
      changesTable(diff.functions, textColumn("Function", (row) => row.function)));
  },
};

