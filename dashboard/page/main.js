// Chooses the view from the address, and keeps it up to date.
import { secrets } from "./api.js";
import { tab } from "./compute/tab.js";
import { make } from "./dom.js";
import { changes, cluster, follow } from "./feed.js";
import { computeView } from "./views/compute.js";
import { editorView } from "./views/editor.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { loginView } from "./views/login.js";
import { workersView } from "./views/workers.js";

const canLook = () => Boolean(secrets.get("token")) && cluster.status !== "refused";
const canSteer = () => canLook() && !cluster.readOnly;

const sections = [
  { path: "jobs", name: "Jobs", allowed: canLook, view: jobsView },
  { path: "workers", name: "Workers", allowed: canLook, view: workersView },
  { path: "new", name: "New job", allowed: canSteer, view: editorView },
  { path: "compute", name: "Compute", allowed: () => canSteer() || !!secrets.get("join"), view: computeView },
].map((section) => ({ ...section, link: make("a", { href: `#/${section.path}` }, section.name) }));

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const lost = /** @type {HTMLElement} */ (document.getElementById("lost"));

/** @type {View} */
let view = { elements: [] };
let shownRoute = "";
let isDue = false;

/** Takes a link's secrets out of the address bar. Returns whether it had any. */
function takeSecrets() {
  const given = new URLSearchParams(location.hash.slice(1));
  const names = /** @type {const} */ (["token", "join"]).filter((name) => given.has(name));
  for (const name of names) secrets.set(name, given.get(name) ?? "");
  if (names.length > 0)
    history.replaceState(null, "", given.has("job") ? `#/jobs/${given.get("job")}` : "#/");
  return names.length > 0;
}

function route() {
  const [, path, id] = location.hash.split("/");
  const allowed = sections.filter((section) => section.allowed());
  const section = allowed.find((each) => each.path === path) ?? allowed.at(0);
  for (const each of sections) {
    each.link.hidden = !each.allowed();
    each.link.ariaCurrent = each === section ? "page" : null;
    each.link.classList.toggle("working", each.path === "compute" && tab.isOn);
  }
  const job = section?.path === "jobs" && Number(id);
  const wanted = `${section?.path}/${job}`;
  if (wanted !== shownRoute) {
    view.close?.();
    view = job ? jobView(job) : (section?.view ?? loginView)();
    main.replaceChildren(...view.elements);
    if (shownRoute) main.focus({ preventScroll: true });
    shownRoute = wanted;
  }
}

function draw() {
  isDue = false;
  lost.hidden = cluster.status !== "lost";
  if (canLook() && cluster.status === "starting") return;
  route();
  view.update?.();
}

function drawSoon() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

takeSecrets();
document.querySelector("nav")?.append(...sections.map((section) => section.link));
addEventListener("hashchange", () => (takeSecrets() ? location.reload() : draw()));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  shownRoute = ""; // a chart keeps the colours that it was drawn in
  drawSoon();
});
changes.addEventListener("change", drawSoon);
tab.addEventListener("change", drawSoon);
if (canLook()) follow();
draw();
