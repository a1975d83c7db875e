// A yes/no output's own samples, thrown one by one onto two of its inputs.
import { get } from "../api.js";
import { paletteColour } from "../charts.js";
import { box, button, card, faint, labelled, make, setOptions, setText } from "../dom.js";
import { count, rounded } from "../format.js";

const SIZE = 800;
const BATCH = 4096;
const MOST_DARTS = 50_000;
const SPEEDS = [1, 10, 100, 1000, 10_000];
const BY_NUMBER = "sample number";

/** The samples fetched so far. @param {number} id */
function quiver(id) {
  /** @type {Samples} */
  const samples = { count: 0, inputs: {}, outputs: {} };
  let isFetching = false;
  let isSpent = false;
  return {
    samples,
    isSpent: () => isSpent,
    async refill() {
      if (isFetching || isSpent) return;
      isFetching = true;
      /** @type {Samples} */
      const more = await get(`v1/jobs/${id}/samples?first=${samples.count}&count=${BATCH}`).finally(
        () => (isFetching = false),
      );
      more.inputs[BY_NUMBER] = Array.from({ length: more.count }, (_, i) => samples.count + i);
      for (const group of /** @type {const} */ (["inputs", "outputs"])) {
        for (const [name, values] of Object.entries(more[group])) {
          samples[group] = {
            ...samples[group],
            [name]: [...(Object.hasOwn(samples[group], name) ? samples[group][name] : []), ...values],
          };
        }
      }
      samples.count += more.count;
      isSpent = more.count === 0 || samples.count >= MOST_DARTS;
    },
  };
}

/** The range of the first batch, which later darts may leave. @param {(number | null)[]} values @returns {Pair} */
function rangeOf(values) {
  const numbers = values.slice(0, BATCH).filter((value) => value !== null);
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  return low < high ? [low, high] : [low - 1, low + 1];
}

/** Draws the darts from `first` up to `end`, and gives how many hit. @param {HTMLCanvasElement} canvas @param {(number | null)[][]} columns @param {number} first @param {number} end */
function drawDarts(canvas, [xs, ys, answers], first, end) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [across, up] = [rangeOf(xs), rangeOf(ys)];
  /** @param {number | null} value @param {Pair} range */
  const place = (value, [low, high]) => 10 + ((SIZE - 20) * ((value ?? NaN) - low)) / (high - low);
  if (first === 0) pen.clearRect(0, 0, SIZE, SIZE);
  let hits = 0;
  for (let i = first; i < end; i++) {
    hits += answers[i] ? 1 : 0;
    pen.fillStyle = answers[i] === null ? "transparent" : paletteColour(answers[i] ? 0 : 1);
    pen.beginPath();
    pen.arc(place(xs[i], across), SIZE - place(ys[i], up), i < 100 ? 6 : 3, 0, 2 * Math.PI);
    pen.fill();
  }
  return hits;
}

/** @returns {Card} */
export function dartsCard() {
  const canvas = make("canvas", {
    className: "darts",
    width: SIZE,
    height: SIZE,
    role: "img",
    ariaLabel: "Darts",
  });
  const score = make("p");
  const axesNote = faint();
  const axes = [make("select", { onchange: redraw }), make("select", { onchange: redraw })];
  const speed = make(
    "select",
    {},
    ...SPEEDS.map((each) => new Option(`${count(each)} a second`, String(each))),
  );
  speed.value = "1000";
  const toggle = button("Start", () => setRunning(!frame), "primary");
  const step = button("One dart", () => throwUpTo(Math.floor((due = thrown + 1))));
  const reset = button("Reset", () => {
    due = thrown = 0;
    redraw();
  });
  const element = card(
    "Darts",
    box("row", toggle, step, reset, labelled("Speed", speed)),
    canvas,
    score,
    box("row", labelled("Across", axes[0]), labelled("Up", axes[1])),
    axesNote,
  );

  /** @type {ReturnType<typeof quiver> | undefined} */
  let source;
  let output = "";
  let isAimed = false; // then the share that hit is no estimate
  let thrown = 0;
  let hits = 0;
  let due = 0;
  let frame = 0;

  /** @param {number} wanted */
  function throwUpTo(wanted) {
    const { samples } = source ?? {};
    if (!samples || !Object.hasOwn(samples.outputs, output)) return;
    const columns = [...axes.map((axis) => samples.inputs[axis.value]), samples.outputs[output]];
    const end = Math.min(wanted, samples.count);
    hits += drawDarts(canvas, columns, thrown, end);
    thrown = end;
    const share = thrown ? `, or ${((100 * hits) / thrown).toFixed(2)}%` : "";
    setText(
      score,
      `${count(hits)} of ${count(thrown)} darts hit${isAimed ? ", aimed by the job's method" : share}`,
    );
    if (samples.count - thrown < BATCH / 2) source?.refill().catch(() => setRunning(false));
    if (thrown === samples.count && source?.isSpent()) setRunning(false);
  }

  function redraw() {
    const before = thrown;
    thrown = hits = 0;
    throwUpTo(before);
    const ranges = axes
      .map((axis) => rangeOf(source?.samples.inputs[axis.value] ?? []))
      .map(([low, high]) => `${rounded(low, (high - low) / 10)} to ${rounded(high, (high - low) / 10)}`);
    setText(
      axesNote,
      `The job's own first samples, blue for yes. Across runs from ${ranges[0]}, and up from ${ranges[1]}.`,
    );
  }

  /** @param {boolean} running */
  function setRunning(running) {
    cancelAnimationFrame(frame);
    setText(toggle, running ? "Stop" : "Start");
    let last = performance.now();
    /** @param {number} now */
    function tick(now) {
      due = Math.min(due, thrown + 1) + (Math.max(0, Math.min(now - last, 100)) / 1000) * Number(speed.value);
      last = now;
      frame = requestAnimationFrame(tick);
      if (due >= thrown + 1) throwUpTo(Math.floor(due));
    }
    frame = running ? requestAnimationFrame(tick) : 0;
  }

  /** @param {Focus} focus */
  async function load({ job }) {
    source ??= quiver(job.id);
    await source.refill();
    setOptions(axes[0], Object.keys(source.samples.inputs));
    setOptions(axes[1], Object.keys(source.samples.inputs));
    axes[1].selectedIndex = Math.min(1, axes[1].length - 1);
    reveal();
  }

  let applies = false;
  function reveal() {
    element.hidden = !(applies && source && Object.hasOwn(source.samples.outputs, output));
    if (element.hidden) setRunning(false);
    else redraw();
  }

  return {
    element,
    close: () => setRunning(false),
    show(focus) {
      isAimed = focus.output.effective_samples !== undefined;
      applies = focus.output.hits !== undefined && !focus.job.points && !focus.job.extern_versions;
      // A job that has only just begun has nothing saved yet. Its next update tries again.
      if (applies && !source?.samples.count) load(focus).catch(() => {});
      if (output === focus.name) return;
      output = focus.name;
      reveal();
    },
  };
}
