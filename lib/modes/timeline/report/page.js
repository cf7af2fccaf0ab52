// The run over time: a lane for each rank or group of ranks.

const TIMELINE_WIDTH = 1160, TIMELINE_LEFT = 74;

// The parts that other modes tell apart of the time outside MPI, as [key, label, colour].
function modeParts(run) {
  const keys = Object.keys(run.timeline.groups[0]?.parts ?? {});
  return accountParts(run).filter((part) => keys.includes(part.part)).map((part) => [part.part, part.label, part.colour]);
}

// A bin's parts as [seconds, colour, label], from the bottom. A group shows its busiest rank, so that no straggler is
// averaged away. Queueing is taken in proportion from the others, as in the account.
function binParts(run, group, i) {
  const { timeline } = run, work = (group.most_outside_mpi ?? group.outside_mpi)[i];
  const length = Math.max(work, Math.min(timeline.bin_seconds, group.seconds - i * timeline.bin_seconds));
  const queued = Math.min(length, group.queueing?.[i] ?? 0), running = length && 1 - queued / length;

  let computing = work;
  const others = modeParts(run).map(([key, label, colour]) => {
    const time = Math.min(computing, (group.most_parts ?? group.parts)[key][i]);
    computing -= time;
    return [time * running, colour, label];
  });

  const parts = [[computing * running, "work", "computing"], ...others, [(length - work) * running, "mpi", "in MPI"]];
  return { length, parts: group.queueing ? [...parts, [queued, "violet", "queueing"]] : parts };
}

// What another mode calls a lane's ranks, such as their role.
function laneName(run, group) {
  const isInLane = ([first, last]) => last >= group.first_rank && first < group.first_rank + run.timeline.ranks_per_group;
  return (run.rank_names ?? []).filter(({ ranges }) => ranges.some(isInLane)).map(({ name }) => name).join(", ");
}

function timelineLane(run, group, x, top, height) {
  const { timeline } = run, name = blockText(group.first_rank, timeline.ranks_per_group, run.ranks);
  const role = laneName(run, group), title = role ? `${name} (${role})` : name;
  return group.outside_mpi.map((_, i) => {
    const { length, parts } = binParts(run, group, i), start = i * timeline.bin_seconds;
    const shares = parts.map(([time, , label]) => `${percent(time / length)} ${label}`);
    let floor = top + height;
    return length > 0 && svg("g", { "shape-rendering": "crispEdges" },
      svg("title", {}, `${title}, from ${seconds(start)}: ${shares.join(", ")}`),
      parts.filter(([time]) => time > 0).map(([time, colour]) => {
        floor -= (height * time) / length;
        return svg("rect", {
          x: x(start), width: x(start + length) - x(start), y: floor, height: (height * time) / length, fill: `var(--${colour})`,
        });
      }));
  });
}

function timelineChart(run) {
  const { groups, ranks_per_group: block, startup_seconds: startup } = run.timeline;
  const width = Math.max(320, Math.min(TIMELINE_WIDTH, innerWidth - 80)), top = startup ? 20 : 2;
  const pitch = Math.max(8, Math.min(56, Math.floor(360 / groups.length))), floor = top + pitch * groups.length;
  const span = largest(groups.map((group) => Math.max(group.seconds,
    (group.outside_mpi.length - 1) * run.timeline.bin_seconds)));
  const x = (time) => TIMELINE_LEFT + (Math.min(time, span) / span) * (width - TIMELINE_LEFT - 14);
  const node = svg("svg", { viewBox: `0 0 ${width} ${floor + 20}`, role: "img", "aria-label": "Each rank over time" });

  groups.forEach((group, i) => {
    const y = top + i * pitch;
    fill(node, {}, [timelineLane(run, group, x, y, pitch - (pitch > 12 ? 3 : 1)), i % blockFor(16, pitch) === 0 &&
      svg("text", { x: TIMELINE_LEFT - 8, y: y + pitch / 2 + 3, "text-anchor": "end" },
        block > 1 ? `${group.first_rank}+` : `rank ${group.first_rank}`)]);
  });

  groups.forEach((group, i) => {
    const name = laneName(run, group);
    if (name === (i ? laneName(run, groups[i - 1]) : "")) return;
    node.append(svg("text", { class: "lane-name", x: TIMELINE_LEFT + 6, y: top + i * pitch + Math.min(14, pitch) }, name));
  });

  for (let i = 0, step = tickStep(span); i * step <= span; i++) {
    node.append(svg("text", { x: x(i * step), y: floor + 14, "text-anchor": "middle" }, seconds(i * step)));
  }
  if (startup) {
    node.append(svg("line", { x1: x(startup), x2: x(startup), y1: 4, y2: floor, stroke: "var(--ink)", "stroke-dasharray": "4 3" }),
      svg("text", { x: x(startup) + 6, y: 13 }, "start-up ends"));
  }
  return node;
}

modeScripts.timeline = {
  lead(run) {
    if (!run.timeline) return null;

    const block = run.timeline.ranks_per_group, hasQueueing = run.timeline.groups.some((group) => group.queueing);
    return section("timeline", "The run over time",
      `Each column is ${seconds(run.timeline.bin_seconds)}.` + (block > 1 ? ` A lane shows the busiest of ${count(block)} ranks.` : ""),
      timelineChart(run),
      legend([["Computing", "work"], ...modeParts(run).map(([, label, colour]) => [label[0].toUpperCase() + label.slice(1), colour]),
        ["In MPI", "mpi"], ...(hasQueueing ? [["Queueing for a CPU", "violet"]] : [])]));
  },

  tiles: (run) => [["Peak memory", bytes(run.peak_memory?.max)], ["CPU use, of one core", percent(run.cpu_use)]],
};
