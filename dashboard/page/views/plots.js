// The charts of a job.
import { get, refresher } from "../api.js";
import { banded, chart, line, paletteColour } from "../charts.js";
import { card } from "../dom.js";
import { pointName } from "../format.js";

/** @typedef {ReturnType<typeof chart>} Plot */

const DASHED = { borderDash: [5, 4], borderWidth: 1.5 };
const CONVERGENCE_SPAN = 1000; // the estimates before that would squeeze the rest flat
const MOST_CURVES = 8;

/** @param {string} title @param {(focus: Focus) => boolean} applies @param {(plot: Plot, focus: Focus) => void} draw @returns {Card} */
function chartCard(title, applies, draw) {
  const plot = chart(title);
  const element = card(title, plot.element);
  return {
    element,
    close: plot.close,
    show(focus) {
      element.hidden = !applies(focus);
      if (!element.hidden) draw(plot, focus);
    },
  };
}

/** @param {Plot} plot @param {Focus} focus @param {Moment[]} moments */
function drawConvergence(plot, { job, name, output }, moments) {
  const points = moments
    .filter((moment) => moment.samples * CONVERGENCE_SPAN >= job.samples)
    .map(({ samples, mean, low, high }) => ({ x: samples, y: mean, low, high }));
  const lines = banded("estimate and interval", points, paletteColour(0), {
    pointRadius: points.length < 3 ? 3 : 0,
  });
  const reference = output.reference;
  if (reference !== undefined) {
    lines.push(
      line(
        "reference",
        points.map(({ x }) => ({ x, y: reference })),
        paletteColour(1),
        DASHED,
      ),
    );
  }
  plot.draw(lines, { title: "samples", log: true, counts: true }, { title: name });
}

/** @param {Plot} plot @param {Focus} focus @param {Moment[]} moments */
function drawError(plot, { output: { reference } }, moments) {
  const errors = moments.map(({ samples, stderr }) => ({ x: samples, y: stderr || null }));
  const lines = [
    line("standard error", errors, paletteColour(0), { pointRadius: errors.length < 3 ? 3 : 0 }),
  ];
  if (reference !== undefined) {
    const misses = moments.map(({ samples, mean }) => ({
      x: samples,
      y: Math.abs((mean ?? NaN) - reference) || null,
    }));
    lines.push(line("true error", misses, paletteColour(1), { borderWidth: 1 }));
  }
  plot.draw(lines, { title: "samples", log: true, counts: true }, { title: "error", log: true });
}

/** Both draw from one request. @returns {Card[]} */
export function historyCards() {
  const refresh = refresher();
  let isOpen = true;
  /** @type {Moment[]} */
  let saved = [];
  let savedFor = "";
  /** @type {Focus} */
  let latest;

  /** The store is a moment behind the feed. @param {Focus} focus */
  function momentsOf({ job, output: { mean, stderr, interval } }) {
    const now = {
      samples: job.samples,
      mean,
      stderr,
      low: interval?.[0] ?? null,
      high: interval?.[1] ?? null,
    };
    return [...saved.filter((moment) => moment.samples < job.samples), now];
  }

  /** @param {Focus} focus */
  const applies = (focus) => Boolean(focus.output.stderr);
  const convergence = chartCard("Convergence", applies, (plot, focus) =>
    drawConvergence(plot, focus, momentsOf(focus)),
  );
  const error = chartCard("Error against samples", applies, (plot, focus) =>
    drawError(plot, focus, momentsOf(focus)),
  );

  /** @param {Focus} focus */
  function show(focus) {
    const path = `v1/jobs/${focus.job.id}/history?output=${focus.outputNumber}&point=${focus.pointNumber}`;
    if (path !== savedFor) saved = [];
    latest = focus;
    savedFor = path;
    convergence.show(focus);
    refresh(`${path} ${focus.job.samples} ${focus.job.state}`, async () => {
      const moments = isOpen && applies(focus) ? await get(path) : [];
      if (!isOpen || path !== savedFor) return;
      saved = moments;
      convergence.show(latest);
      error.show(latest);
    });
  }

  function close() {
    isOpen = false;
    convergence.close?.();
  }
  return [{ element: convergence.element, show, close }, error];
}

export const histogramCard = () =>
  chartCard(
    "Histogram",
    (focus) => Boolean(focus.output.histogram?.counts.length),
    (plot, { name, output }) => {
      const { edges = [], counts = [] } = output.histogram ?? {};
      const steps = edges.map((x, i) => ({ x, y: counts[Math.min(i, counts.length - 1)] }));
      const top = counts.reduce((most, each) => Math.max(most, each), 0);
      const marks = Object.entries(output.quantiles ?? {})
        .slice(0, MOST_CURVES - 1)
        .map(([level, x], i) =>
          line(
            `quantile ${level}`,
            x === null
              ? []
              : [
                  { x, y: 0 },
                  { x, y: top },
                ],
            paletteColour(i + 1),
            DASHED,
          ),
        );
      const isLogarithmic =
        edges[0] > 0 && edges[edges.length - 1] - edges[edges.length - 2] > 1.5 * (edges[1] - edges[0]);
      plot.draw(
        [line("", steps, paletteColour(0), { stepped: true, fill: "origin", borderWidth: 1.5 }), ...marks],
        { title: name, log: isLogarithmic },
        { title: "samples", counts: true, min: 0 },
      );
    },
  );

/** The mean against the last swept param, with a curve for each setting of the others. */
export const sweepCard = () =>
  chartCard(
    "Sweep",
    (focus) => Boolean(focus.job.points),
    (plot, { job: { points = [] }, name }) => {
      const across = Object.keys(points[0].params).at(-1) ?? "";
      const isNumber = points.every((point) => typeof point.params[across] === "number");
      /** @type {Map<string, Parameters<typeof banded>[1]>} */
      const curves = new Map();
      for (const {
        params: { [across]: value, ...params },
        outputs,
      } of points) {
        const label = pointName({ params, outputs }) || name;
        const curve = curves.get(label) ?? [];
        const [low, high] = outputs[name]?.interval ?? [null, null];
        curve.push({
          x: isNumber ? Number(value) : curve.length + 1,
          y: outputs[name]?.mean ?? null,
          low,
          high,
        });
        curves.set(label, curve);
      }
      const lines = [...curves].slice(0, MOST_CURVES).flatMap(([label, curve], i) =>
        banded(
          label,
          curve.sort((a, b) => a.x - b.x),
          paletteColour(i),
          { pointRadius: curve.length < 40 ? 3 : 0 },
        ),
      );
      const cut = curves.size > MOST_CURVES ? ` (${MOST_CURVES} of ${curves.size} curves)` : "";
      plot.draw(
        lines,
        { title: (isNumber ? across : `place of ${across} in the sweep`) + cut },
        { title: name },
      );
    },
  );
