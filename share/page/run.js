// The page of one run.

function runHeading(run) {
  const hosts = new Set(run.per_rank?.map((one) => one.host)).size;
  const facts = [
    (run.rank === undefined ? "" : `Rank ${run.rank} of `) + counted(run.ranks, "rank") +
      (hosts && run.rank === undefined ? ` on ${counted(hosts, "host")}` : ""),
    run.metadata.date, run.metadata.command ?? run.metadata.cmdline,
  ];
  const missing = run.missing_ranks?.length ? ` ${counted(run.missing_ranks.length, "rank")} left no data.` : "";
  const SHOWN_WARNINGS = 5, further = run.warnings.slice(SHOWN_WARNINGS);
  return heading(run.file, faint(facts.filter(Boolean).join(" · ")),
    !run.complete && run.positions && warning((run.running ? "This job is still running." : "This job did not finish.") + missing),
    run.warnings.slice(0, SHOWN_WARNINGS).map(warning),
    further.length > 0 && html("details", {}, html("summary", {}, counted(further.length, "more warning")), further.map(warning)));
}

function runTiles(run) {
  return tiles([
    ["Run time", seconds(run.time?.max ?? run.time?.avg)],
    ...fromModes("tiles", run),
    ["Parallel efficiency", percent(run.efficiency?.parallel)],
    ["Load balance", percent(run.efficiency?.load_balance)],
    ["Communication eff.", percent(run.efficiency?.communication)],
    ["ranktap's cost", run.ranktap_cost && run.time?.avg && percent(run.ranktap_cost.avg / run.time.avg)],
  ]);
}

const ACCOUNT_COLOURS = { computing: "work", mpi: "mpi", mpi_waiting: "mpi", mpi_transfer: "teal", queueing: "violet" };
const SPARE_COLOURS = ["good", "bad", "grey", "olive", "pink", "brown"];

// The account's parts that have any time, each with its colour.
function accountParts(run) {
  let spare = 0;
  return (run.account ?? []).filter((part) => part.share > 0 || part.part in ACCOUNT_COLOURS).map((part) => ({
    ...part,
    colour: ACCOUNT_COLOURS[part.part] ?? SPARE_COLOURS[spare++ % SPARE_COLOURS.length],
  }));
}

function accountSection(run) {
  const parts = accountParts(run).map((part) => ({
    ...part,
    label: `${part.label}${part.is_estimate ? " (estimated)" : ""} ${percent(part.share)}, ${seconds(part.seconds)}`,
  }));
  return parts.length > 0 && section("account", "The whole run", "The average rank's time.",
    bar(...parts.map((part) => [part.share, part.colour, part.label])), legend(parts.map((part) => [part.label, part.colour])));
}

// The cause of a hang or a crash comes before all else.
function openingSections(run, reveal) {
  const sections = [positionsSection(run), findingsSection(run, reveal)];
  return run.findings[0]?.details ? sections.reverse() : sections;
}

function findingsSection(run, reveal) {
  const items = run.findings.map((finding) => html("li", {},
    html("div", { class: "saving" }, finding.seconds === undefined ? faint(finding.details ? "Fault" : "Not estimated") :
      [html("b", {}, seconds(finding.seconds)), faint(`${Math.round(100 * finding.share)}% of the run`)]),
    html("div", {},
      html("p", {}, html("b", {}, finding.title), " ", finding.path.length > 0 &&
        html("button", { class: "plain link name", onclick: () => reveal(finding) }, pathLabel(finding.path)),
        finding.code && html("span", { class: "name" }, ` in ${finding.code.function}`,
          finding.code.location && ` (${finding.code.location.split("/").at(-1)})`)),
      html("p", {}, finding.evidence), finding.details && html("pre", { class: "details" }, finding.details),
      html("p", {}, html("span", { class: "faint" }, "Try: "), finding.advice))));
  return section("findings", items.length ? "What to change" : "No findings",
    run.findings.some((finding) => !finding.details) && "Ranked by the time that a fix could save, as estimated." ||
      !items.length && !run.findings_note && "No known fix would save 5% of the run.",
    html("ol", { class: "findings" }, items), faint(run.findings_note),
    faint(run.rerun && `To check everything and name the code, run: ${run.rerun}`),
    faint(run.left_out &&
      `Not recorded: ${run.left_out.map((one) => `${one.name} (${one.reason})`).join(", ")}. What needs that was not looked for.`));
}

function positionsSection(run) {
  return run.positions?.length > 0 && section("positions", "Where the ranks stand", "", table([
    column("Rank", (one) => one.rank), column("Thread", (one) => one.thread), textColumn("State", (one) => one.state),
    column("For", (one) => one.call_seconds ?? one.region_seconds, seconds), textColumn("Where", (one) => pathText(one.path)),
  ], run.positions));
}

function sizesSection(run) {
  const sizes = run.p2p?.sizes ?? [], bars = [];
  if (!sizes.length) return null;
  // Empty classes keep their place, so that the axis is even.
  for (let least = sizes[0].min; least <= sizes.at(-1).min; least = 2 * least || 1) {
    const messages = sizes.find((one) => one.min === least)?.messages ?? 0;
    const range = least > 1 ? `${binaryBytes(least)} to under ${binaryBytes(2 * least)}` : binaryBytes(least);
    bars.push({ label: binaryBytes(least), title: `${range}: ${counted(messages, "message")}`, parts: [[messages, "mpi"]] });
  }
  const format = (value) => (Number.isInteger(value) ? value.toLocaleString("en", { notation: "compact" }) : "");
  return section("sizes", "Message sizes", `${counted(run.p2p.messages_sent, "message")} sent point-to-point, ${bytes(run.p2p.bytes_sent)} in all.`,
    barChart(bars, { width: 560, height: run.ranks > 1 ? 60 + mapSide(run) : 230, format, xTitle: "size, up to twice the label" }));
}

function functionsSection(run) {
  const rows = Object.entries(run.mpi ?? {}).map(([name, values]) => ({ ...values, name }))
    .sort((a, b) => (b.share ?? -1) - (a.share ?? -1));
  return rows.length > 0 && section("functions", "MPI functions", "",
    table([textColumn("Function", (row) => row.name), ...timeColumns(run, () => "mpi")], rows));
}

function runPage(run) {
  const root = growTree(run);
  const flame = flameGraph(root, choose), tree = treeTable(run, root, choose);
  const byRank = html("section", { id: "ranks" });

  // Without annotations, the regions are only MPI calls, which say little of where the time goes.
  const [modeFlame] = fromModes("flame", run), isAnnotated = run.regions.some((region) => !isMpi(region));
  const showsRegionFlame = modeFlame ? isAnnotated : run.regions.length > 0;

  function choose(region) {
    flame.show(region);
    tree.show(region);
    replace(byRank, html("h2", {}, "Time by rank: ", regionName(region)), rankChart(run, region));
  }

  function reveal(finding) {
    choose(findRegion(run, finding) ?? root);
    (flame.parentNode ?? byRank).scrollIntoView();
  }

  choose(root);
  return [
    runHeading(run), ...openingSections(run, reveal), accountSection(run), runTiles(run),
    ...fromModes("lead", run), modeFlame,
    showsRegionFlame && section("flame", modeFlame ? "Time by region" : "Where the time goes",
      "Widths are time, averaged over ranks. Click a region to zoom and see it by rank; click above it to go back.", flame),
    run.ranks > 1 && (run.per_rank || run.regions.some((region) => region.rank_and_ns)) && byRank,
    (showsRegionFlame || !run.mpi) && run.regions.length > 0 &&
      section("tree", "Regions", "Inclusive times across ranks, longest first. Click a heading to sort.", tree),
    ...modeSections(run, true), functionsSection(run),
    sideBySide(run.matrix?.length > 0 && section("matrix", "Who sends to whom", "", heatMap(run)), sizesSection(run)),
    ...modeSections(run, false), ...run.plugin_sheets.map(sheetSection),
    html("section", { id: "metadata" }, html("details", {}, html("summary", {}, "Metadata"),
      table([textColumn("Key", ([key]) => key), textColumn("Value", ([, value]) => value)], Object.entries(run.metadata)))),
  ];
}

function reportPage({ runs }) {
  if (runs.length < 2) return runs.length ? runPage(runs[0]) : heading("No run could be read");
  const shown = html("div", { style: "display:contents" });
  const show = (run) => replace(shown, runPage(run));
  show(runs[0]);
  return [section("runs", "Runs", "Click one to see it below.", table([
    textColumn("File", (run) => run.file, (file, run) => html("button", { class: "plain link name", onclick: () => show(run) }, file)),
    column("Ranks", (run) => run.ranks, count),
    column("Time", (run) => run.time?.max ?? run.time?.avg, seconds),
    column("In MPI", (run) => run.mpi_share, percent),
    column("Parallel efficiency", (run) => run.efficiency?.parallel, percent),
    textColumn("First finding", (run) => (run.complete ? run.findings[0]?.title : "Incomplete")),
  ], runs)), shown];
}

