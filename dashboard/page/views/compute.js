// Lending this tab to the cluster.
import { invite, secrets } from "../api.js";
import { hasFastGpu } from "../compute/gpu.js";
import { tab } from "../compute/tab.js";
import { box, button, card, complaints, faint, labelled, make, setText } from "../dom.js";
import { cluster } from "../feed.js";
import { count, short } from "../format.js";

const STATUS = {
  off: "Not computing",
  connecting: "Connecting…",
  idle: "Joined, and waiting for a job",
  busy: "Computing",
};

// They outlast the view, as the computing does.
const cores = navigator.hardwareConcurrency;
const name = make("input", { value: `browser-${Math.floor(1000 + 9000 * Math.random())}`, maxLength: 50 });
const threads = make("select", {}, ...Array.from({ length: cores }, (_, i) => new Option(String(i + 1))));
threads.value = String(Math.max(1, cores - 1));
/** @type {HTMLInputElement | undefined} */
let gpu;

/** @returns {View} */
export function computeView() {
  const useGpu = (gpu ??= make("input", { type: "checkbox", checked: hasFastGpu() }));
  const { element: complaint, attempt } = complaints();
  const toggle = button(
    "",
    () =>
      attempt(async () => {
        if (tab.isOn) return tab.stop();
        if (!cluster.readOnly && (tab.dismissal || !secrets.get("join"))) secrets.set("join", await invite());
        tab.start({
          invitation: secrets.get("join"),
          name: name.value,
          threads: Number(threads.value),
          gpu: useGpu.checked,
        });
      }),
    "primary",
  );
  const dismissal = make("p", { className: "notice error", role: "alert" });
  const status = make("p", { className: "big" });
  const totals = faint();
  return {
    elements: [
      make("h1", {}, "Compute in this tab"),
      complaint,
      dismissal,
      card(
        "This browser",
        make(
          "p",
          {},
          "It takes its share of every job, and gets the same bits as any other machine. " +
            "Stop, or close the tab, whenever you like: nothing is lost.",
        ),
        box(
          "row",
          labelled("Name", name),
          labelled("Threads", threads),
          make("label", {}, useGpu, "Use the GPU for fixed-point jobs"),
        ),
        box("row", toggle),
        status,
        totals,
      ),
    ],
    update() {
      setText(toggle, tab.isOn ? "Stop" : "Start");
      name.disabled = threads.disabled = useGpu.disabled = tab.isOn;
      dismissal.hidden = !tab.dismissal;
      setText(dismissal, `Turned away: ${tab.dismissal}`);
      setText(
        status,
        tab.status === "busy" && tab.rate ? `${short(tab.rate)} samples a second` : STATUS[tab.status],
      );
      setText(
        totals,
        `So far: ${count(tab.samples.wasm)} samples in WebAssembly, and ${count(tab.samples.gpu)} in WebGL.`,
      );
    },
  };
}
