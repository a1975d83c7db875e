// Chart.js in the page's colours.
import { box, make } from "./dom.js";
import { short } from "./format.js";

/** @typedef {import("chart.js").ChartDataset<"line", {x: number, y: number | null}[]>} Line */
/** @typedef {{title: string, log?: boolean, counts?: boolean, stacked?: boolean, min?: number, max?: number}} Axis */

const PALETTE = ["#3b7ddd", "#e2762d", "#2fa45c", "#a061d1", "#c9a227", "#1fa3b3", "#d9578a", "#8a93a6"];

/** @param {string} name of a custom property */
export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** @param {number} index */
export const paletteColour = (index) => PALETTE[index % PALETTE.length];

/** @param {string} label @param {Line["data"]} data @param {string} ink @param {Partial<Line>} [style] @returns {Line} */
export const line = (label, data, ink, style = {}) => ({
  label,
  data,
  borderColor: ink,
  backgroundColor: `${ink}33`,
  borderWidth: 2,
  pointRadius: 0,
  ...style,
});

/**
 * A line with its interval as a band. Only the line has a label.
 * @param {string} label @param {{x: number, y: number | null, low: number | null, high: number | null}[]} points
 * @param {string} ink @param {Partial<Line>} [style]
 */
export const banded = (label, points, ink, style) => [
  line(label, points, ink, style),
  line(
    "",
    points.map(({ x, low }) => ({ x, y: low })),
    ink,
    { borderWidth: 0 },
  ),
  line(
    "",
    points.map(({ x, high }) => ({ x, y: high })),
    ink,
    { borderWidth: 0, fill: "-1" },
  ),
];

/** @param {Axis} axis @param {number} value @param {import("chart.js").Tick[]} ticks */
function tickText(axis, value, ticks) {
  const leading = Number(value.toExponential(1).split("e")[0]);
  const decades = Math.log10(ticks[ticks.length - 1].value / ticks[0].value);
  if (axis.log && !(decades < 2 ? [1, 2, 5] : [1]).includes(leading)) return null;
  const tidy = Number(value.toPrecision(14));
  const isPlain = tidy === 0 || (Math.abs(tidy) >= 1e-3 && Math.abs(tidy) < 1e7);
  if (axis.counts) return short(tidy);
  return isPlain ? String(tidy) : tidy.toExponential();
}

/** @param {Axis} axis @returns {import("chart.js").ScaleOptions<"linear" | "logarithmic">} */
const scale = (axis) => ({
  type: axis.log ? "logarithmic" : "linear",
  stacked: axis.stacked,
  min: axis.min,
  max: axis.max,
  title: { display: true, text: axis.title, color: colour("faint") },
  grid: { color: colour("line"), borderColor: colour("line") },
  ticks: {
    color: colour("faint"),
    maxRotation: 0,
    callback: (value, _, ticks) => tickText(axis, Number(value), ticks),
  },
});

/** @param {string} description for those who cannot see it */
export function chart(description) {
  const canvas = make("canvas", { role: "img", ariaLabel: description });
  const element = box("chart", canvas);
  /** @type {import("chart.js").Chart<"line", Line["data"]>} */
  const drawn = new Chart(canvas, { type: "line", data: { datasets: [] } });
  return {
    element,
    close: () => drawn.destroy(),
    /** @param {Line[]} lines @param {Axis} x @param {Axis} y */
    draw(lines, x, y) {
      drawn.data.datasets = lines;
      drawn.options = {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "nearest", intersect: false },
        scales: { x: scale(x), y: scale(y) },
        plugins: {
          legend: {
            onClick: () => {},
            labels: { color: colour("faint"), boxWidth: 14, filter: (item) => !!item.text },
          },
          tooltip: { callbacks: { label: (item) => `${item.dataset.label} ${item.parsed.y}` } },
        },
      };
      drawn.update();
    },
  };
}
