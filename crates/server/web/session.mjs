// The token. It lives as long as a tab, is handed to the other tabs of this server, and is never written to disk by us.

import { h, sentence } from "../../render/web/dom.mjs";
import { tabStorage } from "../../render/web/memory.mjs";
import { labelled, overlay, textInput } from "./shell.mjs";

/** How long another tab has to answer before the user is asked. */
const HANDOVER_MS = 300;

const otherTabs = new BroadcastChannel("miesc-token");
const refusedTokens = new Set();
/** @type {string | undefined} */
let acceptedToken;
/** @type {(() => void)[]} The requests that wait for a token. */
const waiting = [];

/** @returns {string | undefined} */
export const currentToken = () => tabStorage.get("token");

/** @param {string} text The token, or the link that holds it. */
export function keepToken(text) {
  tabStorage.set("token", text.trim().replace(/^.*#token=/, ""));
  overlay.replaceChildren();
  waiting.splice(0).forEach((resume) => resume());
}

/** @param {string} token */
export function noteAccepted(token) {
  if (token !== acceptedToken) otherTabs.postMessage({ token });
  acceptedToken = token;
}

otherTabs.addEventListener("message", ({ data: { token } }) => {
  if (!token && acceptedToken) otherTabs.postMessage({ token: acceptedToken });
  if (token && waiting.length > 0 && !refusedTokens.has(token)) keepToken(token);
});

function signInForm() {
  const token = textInput({ type: "password", name: "token", required: true, pattern: "\\s*[!-~]+\\s*" });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    keepToken(token.value);
  };
  const refusal =
    "The server does not take that token. It makes a new one each time it starts. What you typed is kept.";
  return h(
    "form",
    { class: "card sign-in", role: "dialog", "aria-label": "Sign in", submit },
    h("h2", {}, "Sign in"),
    currentToken() && h("p", { class: "alarm" }, refusal),
    h("p", {}, sentence("Paste the link or the token that `miesc serve` printed, or the value of `MIESC_TOKEN`.")),
    h("div", { class: "pick" }, labelled("Token", token), h("button", { class: "primary" }, "Sign in")),
  );
}

function askUser() {
  if (waiting.length === 0 || overlay.hasChildNodes()) return;
  overlay.append(signInForm());
  // Whoever is typing a note must not go on in this field.
  if (!document.activeElement?.matches("input, textarea")) overlay.querySelector("input")?.focus();
}

/**
 * Waits until there is a token to try in place of this one.
 * @param {string | undefined} refused
 * @returns {Promise<void>}
 */
export async function otherToken(refused) {
  refusedTokens.add(refused);
  if (refused === acceptedToken) acceptedToken = undefined;
  if (currentToken() !== refused) return;
  otherTabs.postMessage({});
  setTimeout(askUser, HANDOVER_MS);
  await new Promise((resume) => waiting.push(() => resume(undefined)));
}
