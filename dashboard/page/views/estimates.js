// A job's figures as tables, each rounded to the digits that its error supports.
import { make } from "../dom.js";
import { NOTHING, bounds, count, pointName, reach, rounded } from "../format.js";
import { table } from "../table.js";
import { gumTables } from "./gum.js";

/** @typedef {Output & {name: string, point: string}} Row */

/** @type {import("../table.js").Column<Row>[]} */
const names = [
  { heading: "Point", cell: (row) => row.point, when: (rows) => rows.some((row) => row.point) },
  { heading: "Output", cell: (row) => row.name },
];

/** A column for a field that only some outputs have. @param {string} heading @param {keyof Output} key @param {(row: Row) => string} cell */
const optional = (heading, key, cell) => ({
  heading,
  cell,
  number: true,
  when: (/** @type {Row[]} */ rows) => rows.some((row) => key in row),
});

/** @param {Row} row */
const spreadError = (row) => (row.sd ? row.sd / 100 : null);

/** @param {Job} job @returns {Row[]} */
const rowsOf = (job) =>
  (job.points ?? [{ params: {}, outputs: job.outputs ?? {}, derived: job.derived }]).flatMap((point) =>
    Object.entries({ ...point.outputs, ...point.derived }).map(([name, output]) => ({
      ...output,
      name,
      point: pointName(point),
    })),
  );

/** @param {Row} row */
const levelsOf = (row) =>
  Object.entries(row.quantiles ?? {}).map(([level, value]) => ({
    ...row,
    level,
    value,
    range: row.quantile_intervals?.[level],
    tail: row.tail_means?.[level],
    tailRange: row.tail_mean_intervals?.[level],
  }));

/** @param {Row} row */
const differencesOf = (row) =>
  Object.entries(row.differences ?? {}).map(([param, difference]) => ({
    ...row,
    ...difference,
    from: pointName({ params: { [param]: difference.from }, outputs: {} }),
  }));

/** @param {string} heading @returns {import("../table.js").Column<Row>[]} */
const estimateColumns = (heading) => [
  { heading, cell: (row) => rounded(row.mean, row.stderr), number: true },
  { heading: "Standard error", cell: (row) => rounded(row.stderr, row.stderr), number: true },
  { heading: "Interval", cell: (row) => bounds(row.interval, row.stderr), number: true },
];

/** @param {Row} row */
const varianceCut = ({ variance_reduction: factor }) =>
  factor ? `${rounded(factor, factor / 10)}×` : NOTHING;

function differenceTable() {
  /** @type {import("../table.js").Column<ReturnType<typeof differencesOf>[number]>[]} */
  const columns = [...names, { heading: "From", cell: (row) => row.from }, ...estimateColumns("Difference")];
  return table(columns);
}

/** An output's inputs, the most important first. @param {Row} row */
const budgetOf = (row) =>
  Object.entries(row.total ?? {})
    .map(([input, share]) => ({ ...row, input, share: share ?? 0 }))
    .sort((one, other) => other.share - one.share);

/** @typedef {ReturnType<typeof budgetOf>[number]} Entry */

/** @param {string} heading @param {"first_order" | "total"} kind @returns {import("../table.js").Column<Entry>[]} */
function indexColumns(heading, kind) {
  const range = (/** @type {Entry} */ entry) => entry[`${kind}_intervals`]?.[entry.input];
  const error = (/** @type {Entry} */ entry) => Math.max(reach(range(entry)) || 0, 1e-4);
  return [
    { heading, cell: (entry) => rounded(entry[kind]?.[entry.input], error(entry)), number: true },
    { heading: "Interval", cell: (entry) => bounds(range(entry), error(entry)), number: true },
  ];
}

function budgetTable() {
  /** @type {import("../table.js").Column<Entry>[]} */
  const columns = [
    ...names,
    { heading: "Input", cell: (entry) => entry.input },
    ...indexColumns("First order", "first_order"),
    ...indexColumns("Total", "total"),
    { heading: "Share of the variance", cell: (entry) => make("progress", { value: entry.share }) },
  ];
  return table(columns);
}

/** @param {Row} row */
const failurePointOf = (row) =>
  Object.entries(row.failure_point ?? {}).map(([input, value]) => ({ ...row, input, value }));

function failurePointTable() {
  /** @type {import("../table.js").Column<ReturnType<typeof failurePointOf>[number]>[]} */
  const columns = [
    ...names,
    { heading: "Input", cell: (entry) => entry.input },
    {
      heading: "At the likeliest failure",
      cell: ({ value }) => (value === null ? NOTHING : String(Number(value.toPrecision(5)))),
      number: true,
    },
  ];
  return table(columns);
}

export function estimateTables() {
  const means = table([
    ...names,
    ...estimateColumns("Mean"),
    { heading: "Sd", cell: (row) => rounded(row.sd, spreadError(row)), number: true },
    optional("Its interval", "sd_interval", (row) => bounds(row.sd_interval, reach(row.sd_interval))),
    optional("Variance cut", "variance_reduction", varianceCut),
    optional("Count", "count", (row) => (row.count === undefined ? NOTHING : count(row.count))),
    optional("Hits", "hits", (row) => (row.hits === undefined ? NOTHING : count(row.hits))),
    optional("Effective samples", "effective_samples", (row) =>
      row.effective_samples === undefined ? NOTHING : count(row.effective_samples),
    ),
    optional("True error", "true_error", (row) => rounded(row.true_error, row.stderr)),
    optional("Symmetric coverage", "symmetric", (row) => bounds(row.symmetric, spreadError(row))),
    optional("Shortest coverage", "shortest", (row) => bounds(row.shortest, spreadError(row))),
  ]);
  /** @type {import("../table.js").Column<ReturnType<typeof levelsOf>[number]>[]} */
  const columns = [
    ...names,
    { heading: "Level", cell: (row) => row.level, number: true },
    { heading: "Quantile", cell: (row) => rounded(row.value, reach(row.range)), number: true },
    { heading: "Interval", cell: (row) => bounds(row.range, reach(row.range)), number: true },
    {
      heading: "Tail mean",
      cell: (row) => rounded(row.tail, reach(row.tailRange ?? row.range)),
      number: true,
    },
    { heading: "Interval", cell: (row) => bounds(row.tailRange, reach(row.tailRange)), number: true },
  ];
  const differences = differenceTable();
  const quantiles = table(columns);
  const budget = budgetTable();
  const failures = failurePointTable();
  const gum = gumTables(names);
  return {
    elements: [
      means.element,
      differences.element,
      quantiles.element,
      budget.element,
      failures.element,
      ...gum.elements,
    ],
    /** @param {Job} job */
    show(job) {
      const rows = rowsOf(job);
      means.show(rows);
      differences.show(rows.flatMap(differencesOf));
      quantiles.show(rows.flatMap(levelsOf));
      budget.show(rows.flatMap(budgetOf));
      failures.show(rows.flatMap(failurePointOf));
      gum.show(rows);
    },
  };
}
