import { secrets } from "../api.js";
import { box, card, labelled, make } from "../dom.js";

/** @returns {View} */
export function loginView() {
  const token = make("input", { type: "password", required: true, autocomplete: "off", pattern: "[ -~]+" });
  const form = make(
    "form",
    { className: "row" },
    labelled("Token", token),
    make("button", { className: "primary" }, "Open"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    secrets.set("token", token.value.trim());
    location.reload();
  };
  const refused = box("notice error", "The coordinator refused that token.");
  refused.hidden = !secrets.get("token");
  const help = make(
    "p",
    {},
    "Open the link that ",
    make("code", {}, "ulam dashboard"),
    " prints, or paste the token from the coordinator's state directory.",
  );
  return { elements: [refused, card("This page needs a token", help, form)] };
}
