// The regions as a flame graph and as a sortable tree.

// A larger tree starts with its short regions folded.
const SMALL_TREE = 40;

// Regions come parents first. One whose path is shortened states its depth.
function growTree(run) {
  const root = { path: [], depth: 0, children: [], open: true };
  const ancestors = [root];
  for (const region of run.regions) {
    region.depth ??= region.path.length;
    const parent = ancestors[region.depth - 1];
    Object.assign(region, { parent, children: [], open: region.share >= 0.01 || run.regions.length <= SMALL_TREE });
    parent.children.push(region);
    ancestors[region.depth] = region;
  }
  root.time_in_run = Math.max(run.time?.avg ?? 0, childrenTime(root));
  return root;
}

const childrenTime = (region) => region.children.reduce((sum, child) => sum + child.time_in_run, 0);
const isMpi = (region) => region.kind === "mpi.function";
const regionName = (region) => (region.parent ? region.path.at(-1) || "(unnamed)" : "Whole run");

function findRegion(run, { path, depth = path.length }) {
  return run.regions.find((region) => region.depth === depth && region.path.every((name, i) => name === path[i]));
}

const FRAME_HEIGHT = 22, THINNEST_FRAME = 0.002;

// Returns the graph, with `show(region)` to zoom to one. `choose` hears of clicks.
function flameGraph(root, choose) {
  const graph = html("div", { class: "flame" });

  function frame(region, left, width, kind) {
    const time = `${seconds(region.time_in_run)}, ${percent(region.time_in_run / root.time_in_run)}`;
    graph.append(html("button", {
      class: `${kind} ${isMpi(region) ? "mpi" : ""}`,
      style: `left:${100 * left}%;width:${100 * width}%;top:${FRAME_HEIGHT * region.depth}px`,
      title: `${regionName(region)}: ${time}`,
      onclick: () => choose(region),
    }, width > 0.025 && regionName(region)));
  }

  function show(focus) {
    let deepest = 0;
    graph.replaceChildren();
    for (let above = focus.parent; above; above = above.parent) frame(above, 0, 1, "above");
    for (const pending = [[focus, 0, 1]]; pending.length;) {
      let [region, left, width] = pending.pop();
      frame(region, left, width, region === focus && region.parent ? "chosen" : "");
      deepest = Math.max(deepest, region.depth);
      // Threads can make the children longer than their parent.
      const scale = width / Math.max(region.time_in_run, childrenTime(region));
      for (const child of region.children) {
        if (scale * child.time_in_run >= THINNEST_FRAME) pending.push([child, left, scale * child.time_in_run]);
        left += scale * child.time_in_run;
      }
    }
    graph.style.height = `${FRAME_HEIGHT * (deepest + 1)}px`;
  }

  show(root);
  return Object.assign(graph, { show });
}

function sentBytes(region) {
  const sent = ["p2p", "collective", "one_sided"].reduce((sum, group) => sum + (region[group]?.bytes_sent ?? 0), 0);
  return sent || undefined;
}

function timeColumns(run, colourOf) {
  const acrossRanks = (value) => (row) => (run.ranks > 1 ? value(row) : undefined);
  return [
    column("Share", (row) => row.share, percent),
    column("", (row) => row.share, (share, row) => bar([share, colourOf(row)])),
    column("Min", acrossRanks((row) => row.time?.min), seconds),
    column("Avg", (row) => row.time?.avg, (time, row) => `${row.time_is_estimate ? "~" : ""}${seconds(time) ?? ""}`),
    column("Estimate within", (row) => row.time_error, seconds),
    column("Max", acrossRanks((row) => row.time?.max), seconds),
    column("Slowest rank", acrossRanks((row) => row.time?.max_rank)),
    column("Self", (row) => row.self_time?.avg, (time, row) => `${row.self_time_is_estimate ? "~" : ""}${seconds(time) ?? ""}`),
    column("Waiting, est.", (row) => row.estimate?.waiting, seconds),
    column("Calls", (row) => row.calls, count),
    column("Sent", sentBytes, bytes),
  ];
}

// Returns the table, with `show(region)` to reveal and mark one.
function treeTable(run, root, choose) {
  let chosen;

  function nameCell(name, region) {
    const toggle = () => {
      region.open = !region.open;
      tree.draw();
    };
    const twist = region.children.length
      ? html("button", { class: "plain twist", "aria-expanded": region.open, "aria-label": "Children", onclick: toggle }, region.open ? "▾" : "▸")
      : html("span", { class: "twist" });
    return html("div", { style: `padding-left:${14 * Math.min(region.depth - 1, 16)}px;display:flex` },
      twist, html("button", { class: "plain name", title: name, onclick: () => choose(region) }, name));
  }

  function arrange(sort) {
    const rows = [];
    for (const pending = [root]; pending.length;) {
      const region = pending.pop();
      if (region.parent) rows.push(region);
      if (!region.open) continue;
      const children = [...region.children].sort((a, b) => b.time_in_run - a.time_in_run);
      for (const child of [...sort(children)].reverse()) pending.push(child);
    }
    return rows;
  }

  const columns = [textColumn("Region", regionName, nameCell), ...timeColumns(run, (row) => (isMpi(row) ? "mpi" : "work"))];
  const tree = table(columns, run.regions, { arrange, rowClass: (row) => (row === chosen ? "chosen" : undefined) });
  return Object.assign(tree, {
    show(region) {
      chosen = region;
      for (let above = region.parent; above; above = above.parent) above.open = true;
      tree.draw();
    },
  });
}

