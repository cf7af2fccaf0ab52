// Top-down shares as stacked bars.

const TOPDOWN_PARTS = [["retiring", "Retiring", "good"], ["bad_spec", "Bad speculation", "bad"],
  ["fe_bound", "Front end", "violet"], ["be_bound", "Back end", "work"], ["smt_contention", "SMT contention", "grey"]];

function topdownSection(run) {
  const rows = [{ ...run, path: ["Whole run"], share: 1 }, ...run.regions].filter((row) => row.topdown && row.share >= 0.01);
  if (!rows.length) return null;

  const parts = (row) => TOPDOWN_PARTS.map(([key, name, colour]) => [row.topdown[key], colour, `${name}: ${percent(row.topdown[key])}`]);
  const shares = table([
    textColumn("Region", (row) => pathText(row.path), (_, row) => pathLabel(row.path)),
    column("Share", (row) => row.share, percent),
    column("Retiring", (row) => row.topdown.retiring, percent),
    column("", () => 0, (_, row) => bar(...parts(row))),
    textColumn("Bottleneck", (row) => row.topdown.verdict, (name, row) => html("span", { title: row.topdown.advice }, name)),
  ], rows);

  const present = TOPDOWN_PARTS.filter(([key]) => key in rows[0].topdown);
  return section("topdown", "Top-down", "Where the processor's pipeline slots went, in regions with 1% of the run or more.",
    html("div", { class: "stacked" }, shares), legend(present.map((part) => part.slice(1))));
}

modeScripts.papi = { run: (run, tables) => [...tables, topdownSection(run)] };

