// A table that changes only the cells that differ, so that focus and selections last, and that shows
// a long list a page at a time.
import { box, button, make, setText } from "./dom.js";

const PAGE = 100;

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} heading
 * @property {(item: Item) => string | Node} cell
 * @property {boolean} [number]
 * @property {(items: Item[]) => boolean} [when] whether it has anything to say
 */

/** @param {HTMLTableCellElement} cell @param {string | Node} content */
function fill(cell, content) {
  if (typeof content === "string") {
    setText(cell, content);
  } else if (!content.isEqualNode(cell.firstChild)) {
    cell.replaceChildren(content);
  }
}

/** @template Item @param {Column<Item>[]} columns */
export function table(columns) {
  /** @param {"th" | "td"} tag */
  const newRow = (tag) =>
    make("tr", {}, ...columns.map((column) => make(tag, { className: column.number ? "number" : "" })));
  const head = newRow("th");
  const body = make("tbody");
  const more = button("", () => {
    limit *= 2;
    show(latest);
  });
  const element = box("scrolls", make("table", {}, make("thead", {}, head), body), more);
  let limit = PAGE;
  /** @type {Item[]} */
  let latest = [];

  /** @param {Item[]} items */
  function show(items) {
    latest = items;
    const shown = items.slice(0, limit);
    while (body.rows.length > shown.length) body.deleteRow(-1);
    while (body.rows.length < shown.length) body.append(newRow("td"));
    columns.forEach((column, i) => {
      head.cells[i].hidden = column.when?.(shown) === false;
      setText(head.cells[i], column.heading);
      shown.forEach((item, row) => {
        body.rows[row].cells[i].hidden = head.cells[i].hidden;
        fill(body.rows[row].cells[i], column.cell(item));
      });
    });
    element.hidden = items.length === 0;
    more.hidden = items.length <= limit;
    setText(more, `Show more (${items.length - limit} left)`);
  }
  return { element, show };
}
