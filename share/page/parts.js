"use strict";
// Elements, units and tables. Text reaches the page only as text nodes, so no name is ever markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child || child === 0) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function replace(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

function section(id, title, hint, ...children) {
  return html("section", { id }, html("h2", {}, title), hint && html("p", { class: "hint" }, hint), ...children);
}

function heading(title, ...lines) {
  document.title = `${title} - ranktap`;
  return html("header", {}, html("h1", {}, title), ...lines);
}

const faint = (text) => text && html("p", { class: "faint" }, text);
const warning = (text) => html("p", { class: "warning" }, text);
const sideBySide = (...parts) => parts.some(Boolean) && html("div", { class: "pair" }, parts);

function tiles(figures) {
  const known = figures.filter(([, value]) => value);
  return html("div", { class: "tiles" }, known.map(([label, value, tone]) =>
    html("div", { class: "tile" }, html("span", {}, label), html("b", { class: tone }, value))));
}

// What is not known shows as nothing.
const ifKnown = (format) => (value) => (Number.isFinite(value) ? format(value) : "");

function inSteps(value, units, base) {
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= base - 0.5; unit++) value /= base;
  return `${Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${units[unit]}`;
}

const seconds = ifKnown((value) => (value ? inSteps(value * 1e9, ["ns", "µs", "ms", "s"], 1000) : "0"));
const bytes = ifKnown((value) => inSteps(value, ["B", "kB", "MB", "GB", "TB", "PB", "EB"], 1000));
const binaryBytes = (value) => inSteps(value, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"], 1024);
const count = ifKnown((value) => Math.round(value).toLocaleString("en"));
const percent = ifKnown((value) => `${(100 * value).toFixed(1)}%`);
const signed = (format) => ifKnown((value) => (value > 0 ? "+" : "") + format(value));
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const pathText = (path) => (path.length ? path.join(" › ") : "(outside all regions)");
const largest = (values) => values.reduce((most, value) => (value > most ? value : most), 0);

// The last name stands out, and a long path loses its start.
function pathLabel(path) {
  const above = path.slice(-3, -1).map((name) => `${name} › `).join("");
  return html("span", { title: pathText(path) },
    html("span", { class: "faint" }, path.length > 3 && "… › ", above), pathText(path.slice(-1)));
}

// Each part is [share, colour, tooltip]. A part without a colour is a gap.
function bar(...parts) {
  return html("div", { class: "bar" }, parts.map(([share, colour, title]) =>
    html("i", { title, style: `width:${100 * (share || 0)}%;${colour ? `background:var(--${colour})` : ""}` })));
}

function legend(entries) {
  return html("div", { class: "legend" }, entries.map(([label, colour]) =>
    html("span", {}, html("i", { style: `background:var(--${colour})` }), label)));
}

const ROWS_AT_ONCE = 500;

// A column is {title, value(row), show(value, row), left}; one with nothing to show is left out.
// `arrange` gives the rows to draw, from a function that sorts a list as the reader asked.
function table(columns, rows, { arrange = (sort) => sort(rows), rowClass } = {}) {
  columns = columns.filter((column) => rows.some((row) => column.value(row) !== undefined));
  const body = html("tbody");
  const more = html("button", { class: "control", onclick: () => draw(limit * 4) });
  let sortedBy, direction, limit;

  function sort(list) {
    if (!sortedBy) return list;
    const compare = sortedBy.left
      ? (a, b) => String(a).localeCompare(b, "en", { numeric: true })
      : (a, b) => (a ?? -Number.MAX_VALUE) - (b ?? -Number.MAX_VALUE);
    return [...list].sort((a, b) => direction * compare(sortedBy.value(a), sortedBy.value(b)));
  }

  function draw(newLimit = limit) {
    const all = arrange(sort);
    limit = newLimit;
    replace(body, all.slice(0, limit).map((row) => html("tr", { class: rowClass?.(row) }, columns.map((column) =>
      html("td", { class: column.left && "left" }, (column.show ?? ((value) => value))(column.value(row), row))))));
    more.hidden = all.length <= limit;
    more.textContent = `Show more of the ${count(all.length)} rows`;
  }

  const headings = columns.map((column) => {
    const onclick = () => {
      direction = sortedBy === column ? -direction : column.left ? 1 : -1;
      sortedBy = column;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      cell.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      draw();
    };
    const cell = html("th", { class: column.left && "left" },
      column.title && html("button", { class: "plain", onclick }, column.title));
    return cell;
  });
  draw(ROWS_AT_ONCE);
  const grid = html("table", {}, html("thead", {}, html("tr", {}, headings)), body);
  return Object.assign(html("div", { class: "scroll" }, grid, more), { draw });
}

const column = (title, value, show) => ({ title, value, show });
const textColumn = (title, value, show) => ({ title, value, show, left: true });

