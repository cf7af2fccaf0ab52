// The tables that lib/table/sheet_page.c describes, and the sections of modes.

// A mode's report/page.js may add itself here, under its name. `run(run, tables)` returns its
// sections of a run's page in place of its tables, and `diff(diff)` those of a diff's page.
// `lead(run)` returns sections that follow the account, `tiles(run)` more figures of the whole run,
// and `flame(run)` a better picture of where the time goes than the regions give, if it has one.
const modeScripts = {};

function amount(value, unit) {
  const isWhole = Number.isInteger(value) || Math.abs(value) >= 1000;
  const digits = isWhole ? count(value) : String(Number(value.toPrecision(4)));
  return unit ? `${digits} ${unit}` : digits;
}

function timesColumns(cell, ranks) {
  const acrossRanks = (key) => (row) => (ranks > 1 ? cell(row)?.[key] : undefined);
  return [
    column("Min", acrossRanks("min"), seconds),
    column("Avg", (row) => cell(row)?.avg, seconds),
    column("Max", acrossRanks("max"), seconds),
    column("Slowest rank", acrossRanks("max_rank")),
  ];
}

// For each type of cell, the column or columns that show it. `cell(row)` is its value.
const CELL_COLUMNS = {
  text: (cell, { heading }) => textColumn(heading, cell),
  id: (cell, { heading }) => column(heading, cell),
  number: (cell, { heading, unit }) => column(heading, cell, ifKnown((value) => amount(value, unit))),
  bytes: (cell, { heading }) => column(heading, cell, bytes),
  time: (cell, { heading }) => column(heading, cell, seconds),
  share: (cell, { heading }) => column(heading, cell, percent),
  ratio: (cell, { heading }) => column(heading, cell, ifKnown((value) => value.toFixed(3))),
  path: (cell, { heading }) => textColumn(heading, (row) => pathText(cell(row)), (_, row) => pathLabel(cell(row))),
  times: (cell, _, sheet) => timesColumns(cell, sheet.ranks),
  bar: (cell, { heading }) => [
    column(heading, (row) => cell(row)?.share, percent),
    column("", (row) => cell(row)?.share, (share, row) => bar([share, cell(row)?.colour])),
  ],
};

function sheetSection(sheet) {
  if (!sheet.rows.length) return null;

  const columns = sheet.columns.flatMap((described, i) =>
    CELL_COLUMNS[described.type]((row) => row[i] ?? undefined, described, sheet));
  return section(sheet.id, sheet.title, sheet.hint, table(columns, sheet.rows));
}

function modeSections(run, beforeMessages) {
  return run.modes.filter((mode) => mode.before_messages === beforeMessages).flatMap((mode) => {
    const tables = mode.sheets.map(sheetSection);
    return modeScripts[mode.name]?.run?.(run, tables) ?? tables;
  });
}

const fromModes = (hook, run) => Object.values(modeScripts).flatMap((script) => script[hook]?.(run) ?? []);
const modeDiffSections = (diff) => fromModes("diff", diff);

