// The list of jobs, the newest first.
import { box, faint, make, setText } from "../dom.js";
import { cluster } from "../feed.js";
import { count, duration, progress, short, timeLeft, title } from "../format.js";
import { table } from "../table.js";

/** @param {Job} job */
export const stateBadge = (job) => make("span", { className: `state ${job.state}` }, job.state);

/** @type {import("../table.js").Column<Job>[]} */
const columns = [
  { heading: "Id", cell: (job) => String(job.id), number: true },
  { heading: "Name", cell: (job) => make("a", { href: `#/jobs/${job.id}` }, title(job)) },
  { heading: "State", cell: stateBadge },
  { heading: "Progress", cell: (job) => make("progress", { value: progress(job), ariaLabel: "Progress" }) },
  { heading: "Samples", cell: (job) => short(job.samples), number: true },
  { heading: "Time", cell: (job) => duration(job.seconds), number: true },
  { heading: "Time left", cell: (job) => (job.waiting ? "waiting" : timeLeft(job)), number: true },
];

/** @returns {View} */
export function jobsView() {
  const list = table(columns);
  const listed = box("card", list.element);
  const summary = faint();
  /** @param {string} text */
  const editorLink = (text) =>
    make("a", { href: "#/new", className: "button primary rest", hidden: cluster.readOnly }, text);
  const empty = box(
    "card empty",
    make("h2", {}, "No jobs yet"),
    faint("A job is a few lines that draw inputs and name outputs. Ulam runs it millions of times."),
    box("row", editorLink("Try an example")),
  );
  return {
    elements: [box("row", make("h1", {}, "Jobs"), summary, editorLink("New job")), empty, listed],
    update() {
      const jobs = [...cluster.jobs.values()].sort((a, b) => b.id - a.id);
      const running = jobs.filter((job) => job.state === "running").length;
      const rate = [...(cluster.rates.at(-1)?.rates.values() ?? [])].reduce((sum, each) => sum + each, 0);
      setText(summary, running ? `${count(running)} running, at ${short(rate)} samples a second` : "");
      empty.hidden = jobs.length > 0;
      listed.hidden = jobs.length === 0;
      list.show(jobs);
    },
  };
}
