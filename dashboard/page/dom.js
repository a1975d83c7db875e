// Builds elements. Text only ever becomes text nodes, so no name can carry markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} className @param {...(Node | string)} children */
export const box = (className, ...children) => make("div", { className }, ...children);

/** @param {string} title @param {...(Node | string)} children */
export const card = (title, ...children) =>
  make("section", { className: "card" }, make("h2", {}, title), ...children);

/** @param {string} [text] */
export const faint = (text = "") => make("p", { className: "faint" }, text);

/** @param {string} text @param {() => void} onclick @param {string} [className] */
export const button = (text, onclick, className = "") =>
  make("button", { type: "button", onclick, className }, text);

/** @param {string} text @param {Node} control */
export const labelled = (text, control) => make("label", {}, text, control);

/** Leaves a selection in the text alone, if it has not changed. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @param {HTMLSelectElement} select @param {string[]} names */
export function setOptions(select, names) {
  if (names.length !== select.length || names.some((name, i) => select.options[i].value !== name)) {
    select.replaceChildren(...names.map((name) => new Option(name, name)));
  }
}

/** A place to say what went wrong. */
export function complaints() {
  const element = make("pre", { className: "notice error", role: "alert", hidden: true });
  return {
    element,
    /** @param {() => Promise<unknown>} action */
    async attempt(action) {
      element.hidden = true;
      try {
        await action();
      } catch (error) {
        element.textContent = error instanceof Error ? error.message : String(error);
        element.hidden = false;
      }
    },
  };
}

/** @param {string} name @param {Blob} content */
export function download(name, content) {
  const href = URL.createObjectURL(content);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
