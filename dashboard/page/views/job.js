// One job: its state and controls, and cards about the output that is in focus.
import { get, post, request } from "../api.js";
import {
  box,
  button,
  card,
  complaints,
  download,
  faint,
  labelled,
  make,
  setOptions,
  setText,
} from "../dom.js";
import { cluster, learn } from "../feed.js";
import { count, duration, estimate, percent, pointName, progress, timeLeft, title } from "../format.js";
import { dartsCard } from "./darts.js";
import { edit } from "./editor.js";
import { estimateTables } from "./estimates.js";
import { stateBadge } from "./jobs.js";
import { pictureCard } from "./picture.js";
import { histogramCard, historyCards, sweepCard } from "./plots.js";

/** @param {number} id @param {(action: () => Promise<unknown>) => void} attempt */
function controls(id, attempt) {
  const path = `v1/jobs/${id}`;
  /** @param {string} text @param {string} verb @param {JobState[]} states */
  const order = (text, verb, states) => ({
    states,
    element: button(text, () => attempt(() => post(`${path}/${verb}`))),
  });
  const orders = [
    order("Pause", "pause", ["queued", "running"]),
    order("Resume", "resume", ["paused"]),
    order("Cancel", "cancel", ["queued", "running", "paused"]),
  ];
  const budget = make("input", {
    className: "short",
    required: true,
    placeholder: "1e10",
    ariaLabel: "Samples in all",
  });
  const extension = make("form", { className: "row" }, make("button", {}, "Extend to"), budget);
  extension.onsubmit = (event) => {
    event.preventDefault();
    attempt(() => post(`${path}/extend`, JSON.stringify({ samples: budget.value.trim() })));
  };
  const copy = button("Edit a copy", () => attempt(async () => edit(await get(`${path}/job.json`))));
  /** @param {string} text @param {string} from @param {string} ending */
  const file = (text, from, ending) =>
    button(text, () =>
      attempt(async () => download(`ulam-${id}.${ending}`, await (await request(path + from)).blob())),
    );
  const files = box(
    "row rest",
    faint("Download"),
    file("JSON", "", "json"),
    file("CSV", "/result.csv", "csv"),
    file("Report", "/report.html", "html"),
  );
  return {
    element: box("row", ...orders.map((each) => each.element), extension, copy, files),
    /** @param {Job} job */
    show(job) {
      for (const { element, states } of orders)
        element.hidden = cluster.readOnly || !states.includes(job.state);
      extension.hidden = cluster.readOnly || job.sampler === "grid";
      copy.hidden = cluster.readOnly;
    },
  };
}

/** @param {Job} job */
function noticesOf(job) {
  const missed = job.state === "done" && job.tolerance_met === false;
  const warnings = [
    ...(job.waiting ? [`Waiting: ${job.waiting}`] : []),
    ...(missed ? ["The tolerance was not met."] : []),
    ...(job.warnings ?? []),
  ];
  return box(
    "notices",
    ...(job.error ? [make("pre", { className: "notice error" }, job.error)] : []),
    ...warnings.map((text) => make("p", { className: "notice warning" }, text)),
  );
}

/** @param {Job} job */
function progressText(job) {
  const budget = job.budget && job.budget !== job.samples ? ` of ${count(job.budget)}` : "";
  const left = timeLeft(job);
  return `${count(job.samples)}${budget} samples in ${duration(job.seconds)}${left && `, about ${left} left`}`;
}

/** @param {Job} job */
function recordText(job) {
  const shares = (job.workers ?? [])
    .toSorted((a, b) => b.samples - a.samples)
    .map(({ name, kind, samples }) => `${name} (${kind}) ${Math.round((100 * samples) / job.samples)}%`);
  const others = shares.length > 8 ? ` and ${count(shares.length - 8)} more` : "";
  const externs = Object.entries(job.extern_versions ?? {}).map(
    ([name, version]) => `Extern ${name}, version ${version}. `,
  );
  return (
    `Seed ${job.seed}, ${job.sampler}, ${job.arithmetic}, digest ${job.digest}. ` +
    externs.join("") +
    `Computed by ${shares.slice(0, 8).join(", ")}${others}.`
  );
}

/** The menus that choose an output, and a point of a sweep. */
function focusMenus(/** @type {() => void} */ onchange) {
  const outputs = make("select", { onchange });
  const points = make("select", { onchange });
  const labels = [labelled("Output", outputs), labelled("at", points)];
  return {
    element: box("row rest", ...labels),
    /** @param {Job} job @returns {Focus | undefined} */
    focusOn(job) {
      setOptions(points, job.points?.map(pointName) ?? []);
      const all = job.points?.[points.selectedIndex]?.outputs ?? job.outputs ?? {};
      setOptions(outputs, Object.keys(all));
      labels[0].hidden = outputs.length < 2;
      labels[1].hidden = points.length < 2;
      const name = outputs.value;
      const numbers = {
        outputNumber: outputs.selectedIndex + 1,
        pointNumber: Math.max(points.selectedIndex + 1, 1),
      };
      return job.samples > 0 && name ? { job, name, output: all[name], ...numbers } : undefined;
    },
  };
}

/** @param {number} id @returns {View} */
export function jobView(id) {
  const { element: complaint, attempt } = complaints();
  const heading = make("h1");
  const badge = make("span");
  const bar = make("progress", { ariaLabel: "Progress" });
  const status = faint();
  const buttons = controls(id, attempt);
  const summary = box("card", box("row", heading, badge), bar, status, buttons.element);
  const notices = make("div", { role: "status" });

  const menus = focusMenus(() => show(cluster.jobs.get(id)));
  const headline = make("p", { className: "big" });
  const level = faint();
  const tables = estimateTables();
  const record = faint();
  const results = card("Estimates", box("row", headline, level, menus.element), ...tables.elements, record);
  const cards = [pictureCard(attempt), dartsCard(), sweepCard(), histogramCard(), ...historyCards()];
  const grid = box("grid", ...cards.map((each) => each.element));

  /** @param {Job | undefined} job */
  function show(job) {
    const focus = job && menus.focusOn(job);
    summary.hidden = !job;
    results.hidden = grid.hidden = !focus;
    const fresh = job ? noticesOf(job) : box("notices");
    if (!fresh.isEqualNode(notices.firstChild)) notices.replaceChildren(fresh);
    notices.hidden = !fresh.firstChild;
    if (!job) return;
    setText(heading, title(job));
    badge.replaceChildren(stateBadge(job));
    bar.value = progress(job);
    setText(status, progressText(job));
    buttons.show(job);
    if (!focus) return;
    setText(headline, `${focus.name} = ${estimate(focus.output)}`);
    setText(
      level,
      focus.output.interval ? `at ${percent(job.confidence ?? 0)} confidence` : "with no error bar",
    );
    setText(record, recordText(job));
    tables.show(job);
    for (const each of cards) each.show(focus);
  }

  /** @type {Job | undefined | null} */
  let shown = null;
  show(undefined);
  return {
    elements: [complaint, summary, notices, results, grid],
    update() {
      const job = cluster.jobs.get(id);
      if (job === shown) return;
      shown = job;
      // The list has only summaries, and the feed says nothing of a job that stands still.
      if (job?.outputs) show(job);
      else attempt(async () => learn(await get(`v1/jobs/${id}`)));
      if (!job) show(job);
    },
    close: () => cards.forEach((each) => each.close?.()),
  };
}
