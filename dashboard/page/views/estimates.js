// A job's figures as tables, each rounded to the digits that its error supports.
import { NOTHING, bounds, count, pointName, reach, rounded } from "../format.js";
import { table } from "../table.js";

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
const spreadError = (row) => row.sd && row.sd / 100;

/** @param {Job} job @returns {Row[]} */
const rowsOf = (job) =>
  (job.points ?? [{ params: {}, outputs: job.outputs ?? {} }]).flatMap((point) =>
    Object.entries(point.outputs).map(([name, output]) => ({ ...output, name, point: pointName(point) })),
  );

/** @param {Row} row */
const levelsOf = (row) =>
  Object.entries(row.quantiles ?? {}).map(([level, value]) => ({
    ...row,
    level,
    value,
    range: row.quantile_intervals?.[level],
  }));

export function estimateTables() {
  const means = table([
    ...names,
    { heading: "Mean", cell: (row) => rounded(row.mean, row.stderr), number: true },
    { heading: "Standard error", cell: (row) => rounded(row.stderr, row.stderr), number: true },
    { heading: "Interval", cell: (row) => bounds(row.interval, row.stderr), number: true },
    { heading: "Sd", cell: (row) => rounded(row.sd, spreadError(row)), number: true },
    optional("Hits", "hits", (row) => (row.hits === undefined ? NOTHING : count(row.hits))),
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
  ];
  const quantiles = table(columns);
  return {
    elements: [means.element, quantiles.element],
    /** @param {Job} job */
    show(job) {
      const rows = rowsOf(job);
      means.show(rows);
      quantiles.show(rows.flatMap(levelsOf));
    },
  };
}
