// Params from tables. The numbers stay out of the editor, where a name such as "@claims.csv" stands for them.
import { request } from "../api.js";
import { box, card, complaints, faint, labelled, make } from "../dom.js";

/** @type {Map<string, unknown>} */
const tables = new Map();

/** @param {string} name @param {unknown} value */
function standIn(name, value) {
  tables.set(`@${name}`, value);
  return `@${name}`;
}

/** A job's params, with a name in place of each packed array. @param {Record<string, unknown>} params */
export const withStandIns = (params) =>
  Object.fromEntries(
    Object.entries(params).map(([name, value]) => [
      name,
      Object(value).float64 ? standIn(name, value) : value,
    ]),
  );

/** The settings' text, with the numbers back in place. @param {string} settings */
export const withTables = (settings) =>
  settings.replace(/"(?:[^"\\]|\\.)*"/g, (text) => {
    const found = [...tables].find(([name]) => JSON.stringify(name) === text);
    return found ? JSON.stringify(found[1]) : text;
  });

/** Keeps the digits of a long seed. @param {string} _ @param {unknown} value @param {{source?: string}} [context] */
const exactly = (_, value, context) => (/^\d{16,}$/.test(context?.source ?? "") ? context?.source : value);

/** The settings as an object, with one more param. @param {string} text @param {string} name @param {string} value */
export function withParam(text, name, value) {
  try {
    const settings = JSON.parse(text.trim() || "{}", exactly);
    return { ...settings, params: { ...settings.params, [name]: value } };
  } catch (cause) {
    throw new Error("The settings are not JSON, so the param cannot be added to them.", { cause });
  }
}

/** @param {File} file */
const paramNamedAfter = (file) => file.name.replace(/\.[^.]*$/, "").replace(/[^\p{L}\p{N}]+|^(?=\d)/gu, "_");

/** @param {(name: string, standIn: string) => void} setParam */
export function dataCard(setParam) {
  const { element: complaint, attempt } = complaints();
  const picker = make("input", { type: "file", accept: ".csv,.tsv,.txt,.dat,text/*" });
  const param = make("input", { placeholder: "the file's name" });
  const columns = make("input", { placeholder: "all with numbers" });
  const marks = [new Option("Find out", ""), new Option("Point", "point"), new Option("Comma", "comma")];
  const decimal = make("select", {}, ...marks);
  const outcome = faint(
    "A table saved as CSV becomes a vector or a matrix. Choose a column by heading or number.",
  );

  /** @param {File} file */
  async function read(file) {
    const choices = Object.entries({ columns: columns.value.trim(), decimal: decimal.value });
    const query = new URLSearchParams(choices.filter(([, choice]) => choice));
    const name = param.value.trim() || paramNamedAfter(file);
    const source = query.has("columns") ? `${file.name}:${query.get("columns")}` : file.name;
    outcome.textContent = "";
    const response = await request(`v1/tables?${query}`, { method: "POST", body: file });
    const { value, summary } = await response.json();
    setParam(name, standIn(source, value));
    outcome.textContent = `${name} is ${summary}.`;
  }

  for (const control of [picker, param, columns, decimal]) {
    control.onchange = () => attempt(async () => picker.files?.[0] && read(picker.files[0]));
  }
  const controls = [labelled("Param", param), labelled("Column", columns), labelled("Decimal mark", decimal)];
  return card("Data", box("row", ...controls, labelled("File", picker)), outcome, complaint);
}
