// The linear budget of each output, and the verdict on it.
import { make } from "../dom.js";
import { NOTHING, bounds, rounded } from "../format.js";
import { table } from "../table.js";

/** @typedef {import("./estimates.js").Row} Row */
/** @typedef {Row & {gum: Budget}} Judged */
/** @typedef {Row & {input: BudgetInput}} Entry */
/** @template T @typedef {import("../table.js").Column<T>} Column */

/** To three or four digits. @param {number | null} value */
const short = (value) => rounded(value, value && Math.abs(value) / 10);

/** @param {number | null} degrees */
const freedom = (degrees) => (degrees === null ? "∞" : String(Number(degrees.toPrecision(3))));

/** @param {Judged} row @returns {Entry[]} */
function entriesOf(row) {
  const { inputs, correlation_share: share } = row.gum;
  return [...inputs, ...(share ? [{ name: "(correlations)", share }] : [])].map((input) => ({
    ...row,
    input,
  }));
}

/** @param {string} heading @param {(input: BudgetInput) => string} text @returns {Column<Entry>} */
const ofInput = (heading, text) => ({
  heading,
  cell: ({ input }) => ("estimate" in input ? text(input) : NOTHING),
  number: true,
});

/** @param {Column<Row>[]} names */
export function gumTables(names) {
  /** @type {Column<Entry>[]} */
  const inputColumns = [
    ...names,
    { heading: "Input", cell: ({ input }) => input.name },
    ofInput("Estimate", (input) => rounded(input.estimate, input.uncertainty)),
    ofInput("Uncertainty", (input) => short(input.uncertainty ?? null)),
    ofInput("Degrees of freedom", (input) => freedom(input.degrees_of_freedom ?? null)),
    ofInput("Sensitivity", (input) => short(input.sensitivity ?? null)),
    ofInput("Contribution", (input) => short(input.contribution ?? null)),
    {
      heading: "Share of the variance",
      cell: ({ input }) => make("progress", { value: Math.abs(input.share ?? 0) }),
    },
  ];
  /** @type {Column<Judged>[]} */
  const verdictColumns = [
    ...names,
    { heading: "GUM estimate", cell: ({ gum }) => rounded(gum.estimate, gum.tolerance), number: true },
    { heading: "GUM uncertainty", cell: ({ gum }) => short(gum.uncertainty), number: true },
    { heading: "Coverage factor", cell: ({ gum }) => short(gum.coverage_factor), number: true },
    { heading: "GUM interval", cell: ({ gum }) => bounds(gum.interval, gum.tolerance), number: true },
    { heading: "Simulated", cell: (row) => bounds(row.symmetric, row.gum.tolerance), number: true },
    { heading: "Tolerance", cell: ({ gum }) => rounded(gum.tolerance, 0), number: true },
    { heading: "Verdict", cell: ({ gum }) => gum.verdict },
  ];
  const [inputs, verdicts] = [table(inputColumns), table(verdictColumns)];
  return {
    elements: [inputs.element, verdicts.element],
    /** @param {Row[]} rows */
    show(rows) {
      const judged = rows.flatMap((row) => (row.gum ? [{ ...row, gum: row.gum }] : []));
      inputs.show(judged.flatMap(entriesOf));
      verdicts.show(judged);
    },
  };
}
