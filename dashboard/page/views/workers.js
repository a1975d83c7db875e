// The workers, their throughput, and how to add one.
import { invite } from "../api.js";
import { chart, line, paletteColour } from "../charts.js";
import { box, button, card, complaints, faint, make, setText } from "../dom.js";
import { cluster } from "../feed.js";
import { NOTHING, count, short, title } from "../format.js";
import { table } from "../table.js";

const NAMED_IN_CHART = 7;
const SHOWN_SHARES = 3;

/** @typedef {WorkerRow & {shares: string[]}} Row */

/** @type {import("../table.js").Column<Row>[]} */
const columns = [
  { heading: "Name", cell: (worker) => worker.name },
  { heading: "Kind", cell: (worker) => worker.kind },
  { heading: "Device", cell: (worker) => worker.device },
  { heading: "State", cell: (worker) => worker.state },
  {
    heading: "Samples a second",
    cell: (worker) => (worker.rate ? short(worker.rate) : NOTHING),
    number: true,
  },
  { heading: "Samples", cell: (worker) => short(worker.samples), number: true },
  { heading: "Audits passed", cell: (worker) => count(worker.audits), number: true },
  { heading: "Share of running jobs", cell: (worker) => worker.shares.join(", ") || NOTHING },
];

/** A result names its workers by name and kind. @returns {Row[]} */
function workersWithShares() {
  /** @type {Map<string, string[]>} */
  const shares = new Map(cluster.workers.map(({ name, kind }) => [`${kind}/${name}`, []]));
  for (const job of cluster.jobs.values()) {
    for (const { name, kind, samples } of job.state === "running" ? (job.workers ?? []) : []) {
      const own = shares.get(`${kind}/${name}`);
      if (own && own.length < SHOWN_SHARES)
        own.push(`${title(job)}: ${Math.round((100 * samples) / job.samples)}%`);
    }
  }
  return cluster.workers.map((worker) => ({
    ...worker,
    shares: shares.get(`${worker.kind}/${worker.name}`) ?? [],
  }));
}

/** The busiest have a layer each, and the rest share one. */
function throughputLines() {
  /** @type {Map<string, number>} */
  const totals = new Map();
  const sums = cluster.rates.map(({ rates }) => {
    let sum = 0;
    for (const [name, rate] of rates) {
      totals.set(name, (totals.get(name) ?? 0) + rate);
      sum += rate;
    }
    return sum;
  });
  const named = [...totals]
    .sort((a, b) => b[1] - a[1])
    .slice(0, NAMED_IN_CHART)
    .map(([name]) => name)
    .sort();
  const layers = named.map((name) => ({ name, ys: cluster.rates.map(({ rates }) => rates.get(name) ?? 0) }));
  if (totals.size > named.length) {
    const ys = sums.map((sum, i) => layers.reduce((rest, layer) => rest - layer.ys[i], sum));
    layers.push({ name: `${count(totals.size - named.length)} others`, ys });
  }
  const now = cluster.rates.at(-1)?.time ?? 0;
  return layers.map(({ name, ys }, i) =>
    line(
      name,
      ys.map((y, k) => ({ x: (cluster.rates[k].time - now) / 1000, y })),
      paletteColour(i),
      { fill: i === 0 ? "origin" : "-1", borderWidth: 1, backgroundColor: `${paletteColour(i)}88` },
    ),
  );
}

/** @param {string} invitation */
function instructions(invitation) {
  const page = location.origin + location.pathname;
  /** @param {string} purpose @param {string} text */
  const secret = (purpose, text) => [
    make("p", {}, purpose),
    make("pre", { className: "secret", tabIndex: 0 }, text),
  ];
  const isLocal = /^ulam:\/\/(127\.|localhost:|\[::1\])/.test(invitation);
  return [
    make(
      "p",
      { className: "notice warning", hidden: !isLocal },
      "The coordinator listens only on its own machine. For others, start it with ulam serve --listen 0.0.0.0.",
    ),
    ...secret("Paste this on a machine that has Ulam:", `ULAM_JOIN='${invitation}' ulam worker`),
    ...secret(
      "This link lets a browser compute, and nothing else:",
      `${page}#join=${encodeURIComponent(invitation)}`,
    ),
    ...secret("This one lets it watch, and nothing else:", `${page}#token=${cluster.readToken}`),
    faint("Keep them secret. The first two are one invitation, which ulam invite --revoke ends."),
  ];
}

/** @returns {View} */
export function workersView() {
  const { element: complaint, attempt } = complaints();
  const summary = faint();
  const adding = box("card");
  adding.hidden = true;
  const add = button(
    "Add a worker",
    () =>
      attempt(async () => {
        if (!adding.firstChild)
          adding.append(make("h2", {}, "Add a worker"), ...instructions(await invite()));
        adding.hidden = !adding.hidden;
      }),
    "primary rest",
  );
  add.hidden = cluster.readOnly;
  const plot = chart("Throughput, stacked by worker");
  const list = table(columns);
  const cards = [card("Throughput", plot.element), box("card", list.element)];
  const empty = box("card empty", make("h2", {}, "No workers"), faint("Jobs wait until one joins."));
  /** @type {WorkerRow[] | undefined} */
  let shown;
  return {
    elements: [box("row", make("h1", {}, "Workers"), summary, add), complaint, adding, empty, ...cards],
    close: plot.close,
    update() {
      if (shown === cluster.workers) return;
      shown = cluster.workers;
      setText(summary, `${count(shown.length)} connected`);
      empty.hidden = shown.length > 0 || cluster.rates.length === 0;
      for (const each of cards) each.hidden = shown.length === 0;
      list.show(workersWithShares());
      plot.draw(
        throughputLines(),
        { title: "seconds from now", max: 0 },
        { title: "samples a second", counts: true, stacked: true, min: 0 },
      );
    },
  };
}
