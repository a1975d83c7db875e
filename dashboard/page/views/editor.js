// Writing a job: the model in one pane, and its other keys in another.
import { Refusal, get, post } from "../api.js";
import { box, button, card, complaints, faint, labelled, make } from "../dom.js";
import { learn } from "../feed.js";
import { dataCard, withParam, withStandIns, withTables } from "./data.js";

const FIRST_EXAMPLE = "examples/pi.json";

CodeMirror.defineSimpleMode("ulam", {
  start: [
    { regex: /#.*/, token: "comment" },
    {
      regex: /(?:output|given|for|in|while|if|else|fn|return|break|continue|and|or|not)\b/,
      token: "keyword",
    },
    { regex: /[A-Za-z_]\w*(?=\()/, token: "builtin" },
    { regex: /[A-Za-z_]\w*|"[^"]*"/ },
    { regex: /\d+(?:\.\d+)?(?:[eE][-+]?\d+)?/, token: "number" },
  ],
});

/** @typedef {{model: string, settings: string}} Draft */

/** @param {JobText} job @returns {Draft} */
function draftOf({ model, ...settings }) {
  settings.params &&= withStandIns(settings.params);
  const lines = Object.entries(settings)
    .filter(([, value]) => value !== null && value !== undefined)
    .map(([key, value]) => `  ${JSON.stringify(key)}: ${JSON.stringify(value)}`);
  return { model: [model].flat().join("\n"), settings: `{\n${lines.join(",\n")}\n}` };
}

/** @param {Draft} draft */
const keep = (draft) => sessionStorage.setItem("draft", JSON.stringify(draft));

/** Opens the editor on this job. @param {JobText} job */
export function edit(job) {
  keep(draftOf(job));
  location.hash = "#/new";
}

/**
 * The settings go as they were typed, so that the coordinator sees a repeated key or a long seed,
 * and names the right line.
 * @param {Draft} draft
 */
function bodyOf({ model, settings }) {
  const key = `"model": ${JSON.stringify(model)}`;
  if (/^\s*(\{\s*\}\s*)?$/.test(settings)) return `{${key}}`;
  if (!/^\s*\{/.test(settings)) throw new Error("The settings must be a JSON object, in braces.");
  return withTables(settings).replace("{", () => `{${key},`);
}

/** @param {string} name */
function pane(name) {
  const element = make("div");
  const editor = CodeMirror(element, {
    mode: "ulam",
    theme: "ulam",
    lineNumbers: true,
    lineWrapping: true,
    viewportMargin: Infinity,
    screenReaderLabel: name,
    extraKeys: { Tab: false, "Shift-Tab": false }, // or the keyboard could not leave it
  });
  return { element, editor };
}

/** Until the text next changes. @param {CodeMirror.Editor} editor @param {number} lineNumber @param {number} column @param {string} message */
function markFault(editor, lineNumber, column, message) {
  const line = Math.min(lineNumber - 1, editor.lastLine());
  const place = { line, ch: [...editor.getLine(line)].slice(0, column - 1).join("").length };
  const handle = editor.addLineClass(line, "background", "faulty-line");
  const mark = editor.markText(place, editor.findWordAt(place).head, { className: "faulty-place" });
  const note = editor.addLineWidget(line, make("div", { className: "notice error", role: "alert" }, message));
  editor.on("beforeChange", function unmark() {
    editor.removeLineClass(handle, "background");
    mark.clear();
    note.clear();
    editor.off("beforeChange", unmark);
  });
  editor.setCursor(place);
  editor.focus();
}

/** @returns {View} */
export function editorView() {
  const { element: complaint, attempt } = complaints();
  const [model, settings] = [pane("Model"), pane("Settings")];
  const current = () => ({ model: model.editor.getValue(), settings: settings.editor.getValue() });

  /** @param {Draft} draft */
  function open(draft) {
    model.editor.setValue(draft.model);
    settings.editor.setValue(draft.settings);
    for (const { editor } of [model, settings]) editor.refresh(); // they were measured off the page
  }

  /** @param {unknown} error */
  function explain(error) {
    if (!(error instanceof Refusal)) throw error;
    const [, settingsLine, fault] = /^line (\d+), column \d+: (.*)/.exec(error.message) ?? [];
    if (error.line) markFault(model.editor, error.line, error.column ?? 1, error.message.split("\n")[0]);
    else if (fault) markFault(settings.editor, Number(settingsLine), 1, fault);
    else throw error;
  }

  const run = () =>
    attempt(async () => {
      try {
        const job = await post("v1/jobs", bodyOf(current()));
        learn(job);
        location.hash = `#/jobs/${job.id}`;
      } catch (error) {
        for (const { editor } of [model, settings]) CodeMirror.signal(editor, "beforeChange", editor, {});
        explain(error);
      }
    });

  for (const { editor } of [model, settings]) {
    editor.addKeyMap({ "Ctrl-Enter": () => void run(), "Cmd-Enter": () => void run() });
    editor.on("change", () => keep(current()));
  }
  const data = dataCard((name, standIn) => {
    settings.editor.setValue(
      draftOf({ model: "", ...withParam(settings.editor.getValue(), name, standIn) }).settings,
    );
  });
  const examples = make("select", {}, new Option("Choose…", ""));
  examples.onchange = () => examples.value && attempt(async () => open(draftOf(await get(examples.value))));

  const kept = sessionStorage.getItem("draft");
  attempt(async () => {
    const paths = await get("examples.json");
    open(kept ? JSON.parse(kept) : draftOf(await get(FIRST_EXAMPLE)));
    for (const path of paths) examples.add(new Option(path.replace(/^.*\/|\.json$/g, ""), path));
  });
  return {
    elements: [
      box(
        "row",
        make("h1", {}, "New job"),
        box("row rest", labelled("Example", examples), button("Run", run, "primary")),
      ),
      complaint,
      card(
        "Model",
        model.element,
        faint(
          "Draw inputs with ~, as in x ~ normal(mean=0, sd=1), and report with output y = x^2. Ctrl-Enter runs it.",
        ),
      ),
      card(
        "Settings",
        settings.element,
        faint("The job's other keys, such as samples, tolerance, params, quantiles and sweep."),
      ),
      data,
    ],
  };
}
