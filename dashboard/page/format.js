// Numbers as people read them.

export const NOTHING = "–";

/** The power of ten of the leading digit, once rounded to so many. @param {number} value @param {number} digits */
const leadingPower = (value, digits) => Number(value.toExponential(digits - 1).split("e")[1]);

/**
 * Down to the second significant digit of `error`, as on the command line.
 * @param {number | null | undefined} value @param {number | null | undefined} error
 */
export function rounded(value, error) {
  if (value === null || value === undefined) return NOTHING;
  if (!error || !(error > 1e-300 && error < Infinity)) return String(value);
  const last = leadingPower(error, 2) - 1;
  const first = leadingPower(Math.max(Math.abs(value), error), 2);
  if (first - last >= 17) return String(value);
  const steps = Math.round(value / 10 ** last) + 0; // never minus zero
  if (first >= -4 && first <= 14) return (steps * 10 ** last).toFixed(Math.max(-last, 0));
  return steps === 0 ? "0" : (steps * 10 ** last).toExponential(leadingPower(steps, 17));
}

/** Half its width. @param {Pair | null | undefined} interval */
export const reach = (interval) => (interval ? interval[1] / 2 - interval[0] / 2 : null);

/** @param {Pair | null | undefined} interval @param {number | null} error */
export const bounds = (interval, error) =>
  interval ? `[${rounded(interval[0], error)}, ${rounded(interval[1], error)}]` : NOTHING;

/** "3.1416 ± 0.0032". An interval that lies to one side is shown as it is. @param {Output} output */
export function estimate({ mean, interval }) {
  const half = reach(interval);
  if (!half || !interval || mean === null) return rounded(mean, null);
  const isCentred = Math.abs(mean - interval[0] - half) < half / 20;
  return `${rounded(mean, half)} ${isCentred ? `± ${rounded(half, half)}` : `in ${bounds(interval, half)}`}`;
}

const whole = new Intl.NumberFormat("en-US");

/** @param {number} number */
export const count = (number) => whole.format(number);

/** "1.25 G" @param {number} number */
export function short(number) {
  const thousands = number >= 1 ? Math.min(Math.floor(leadingPower(number, 3) / 3), 6) : 0;
  return `${Number((number / 1000 ** thousands).toPrecision(3))} ${" kMGTPE"[thousands]}`.trim();
}

/** @param {number} share */
export const percent = (share) => `${Number((100 * share).toPrecision(10))}%`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  const hours = Math.floor(minutes / 60);
  return hours < 72 ? `${hours} h ${minutes % 60} min` : `${count(Math.round(hours / 24))} days`;
}

/** @param {Job} job */
export const title = (job) => job.name || `Job ${job.id}`;

/** @param {Job} job */
export function progress(job) {
  if (job.state === "done") return 1;
  return job.progress ?? (job.budget ? job.samples / job.budget : 0);
}

/** Or "", if it cannot be told. @param {Job} job */
export function timeLeft(job) {
  const share = progress(job);
  return job.state === "running" && share > 0 && !job.waiting ? duration(job.seconds * (1 / share - 1)) : "";
}

/** @param {Point} point */
export const pointName = (point) =>
  Object.entries(point.params)
    .map(([name, value]) => `${name} = ${JSON.stringify(value)}`)
    .join(", ");
