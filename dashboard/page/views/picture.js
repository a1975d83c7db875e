// A job's image as it fills in. Dragging a box submits the job again for that part.
import { get, post, refresher, request } from "../api.js";
import { box, button, card, faint, make, setText } from "../dom.js";
import { cluster, learn } from "../feed.js";
import { rounded } from "../format.js";

/** Shares of the image, from its top left corner. @typedef {{left: number, top: number, size: number}} Part */

const SMALLEST_PART = 0.02;

/** @param {Pair} range @param {number} start @param {number} size @returns {Pair} */
const narrowed = ([low, high], start, size) => [
  low + (high - low) * start,
  low + (high - low) * (start + size),
];

/**
 * Makes a uniform input draw only in the range, so that no sample is wasted. Any other input is left
 * as it is, and the image is only cropped.
 * @param {string} model @param {string} input @param {Pair} range @param {Record<string, unknown>} params
 */
function confine(model, input, range, params) {
  const bound = String.raw`\s*(?:(min|max)\s*=\s*)?([^(),=]+?)\s*`;
  const draw = new RegExp(String.raw`((?:^|;)\s*([^\s;#~]+)\s*~\s*uniform)\(${bound},${bound}\)`, "gm");
  return model.replace(draw, (whole, start, name, firstKey, first, _, second) => {
    if (name !== input) return whole;
    const limits = firstKey === "max" ? [second, first] : [first, second];
    if (!limits.every((limit) => Object.hasOwn(params, limit)))
      return `${start}(min=${range[0]}, max=${range[1]})`;
    limits.forEach((limit, i) => (params[limit] = range[i]));
    return whole;
  });
}

/** @param {Job} job @param {Picture} image @param {Part} part */
async function zoom(job, image, { left, top, size }) {
  /** @type {JobText} */
  const text = await get(`v1/jobs/${job.id}/job.json`);
  const params = text.params ?? {};
  const across = narrowed(image.x_range, left, size);
  const up = narrowed(image.y_range, 1 - top - size, size);
  const model = confine(confine(String(text.model), image.x, across, params), image.y, up, params);
  const zoomed = {
    ...text,
    model,
    reference: undefined,
    image: { ...text.image, x_range: across, y_range: up },
  };
  const result = await post("v1/jobs", JSON.stringify(zoomed));
  learn(result);
  location.hash = `#/jobs/${result.id}`;
}

/** The box keeps the image's shape. @param {HTMLElement} frame @param {(part: Part) => void} choose */
function watchForDrags(frame, choose) {
  const outline = make("div", { className: "box", hidden: true });
  frame.append(outline);
  /** @param {PointerEvent} event */
  function place(event) {
    const edges = frame.getBoundingClientRect();
    return { x: (event.clientX - edges.left) / edges.width, y: (event.clientY - edges.top) / edges.height };
  }
  frame.onpointerdown = (press) => {
    if (cluster.readOnly || press.button !== 0) return;
    const from = place(press);
    let part = { left: from.x, top: from.y, size: 0 };
    frame.setPointerCapture(press.pointerId);
    frame.onpointermove = (move) => {
      const to = place(move);
      const size = Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y));
      part = {
        left: to.x < from.x ? from.x - size : from.x,
        top: to.y < from.y ? from.y - size : from.y,
        size,
      };
      const side = `${100 * size}%`;
      Object.assign(outline.style, {
        left: `${100 * part.left}%`,
        top: `${100 * part.top}%`,
        width: side,
        height: side,
      });
      outline.hidden = false;
    };
    frame.onpointerup = frame.onpointercancel = (end) => {
      frame.onpointermove = frame.onpointerup = frame.onpointercancel = null;
      outline.hidden = true;
      if (end.type === "pointerup" && part.size >= SMALLEST_PART) choose(part);
    };
  };
}

/** @param {string} name @param {Pair} range */
const rangeText = (name, [low, high]) =>
  `${name} from ${rounded(low, (high - low) / 100)} to ${rounded(high, (high - low) / 100)}`;

/** @param {(action: () => Promise<unknown>) => void} attempt @returns {Card} */
export function pictureCard(attempt) {
  const image = make("img", { alt: "", draggable: false });
  const frame = box(cluster.readOnly ? "picture" : "picture zooms", image);
  const caption = faint();
  const refresh = refresher();
  /** @type {Job} */
  let shown;
  /** @param {Part} part */
  const choose = (part) => attempt(async () => shown.image && zoom(shown, shown.image, part));
  watchForDrags(frame, choose);
  const tools = box(
    "row",
    button("Zoom in", () => choose({ left: 0.25, top: 0.25, size: 0.5 })),
    button("Zoom out", () => choose({ left: -0.5, top: -0.5, size: 2 })),
    faint("or drag a box"),
  );
  tools.hidden = cluster.readOnly;
  const element = card("Image", frame, caption, tools);
  return {
    element,
    close: () => URL.revokeObjectURL(image.src),
    show({ job }) {
      shown = job;
      element.hidden = !job.image;
      if (!job.image) return;
      const { value, x, y, width, height, x_range: across, y_range: up } = job.image;
      frame.style.aspectRatio = `${width} / ${height}`;
      image.style.imageRendering = width < frame.clientWidth ? "pixelated" : "auto";
      setText(caption, `The mean of ${value}. Across is ${rangeText(x, across)}; up is ${rangeText(y, up)}.`);
      refresh(`${job.samples} ${job.state}`, async () => {
        const png = await (await request(`v1/jobs/${job.id}/image.png`)).blob();
        URL.revokeObjectURL(image.src);
        image.src = URL.createObjectURL(png);
      });
    },
  };
}
