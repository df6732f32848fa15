// Calls the server. The token is sent only as a header.

import { currentToken, noteAccepted, otherToken } from "./session.mjs";
import { notify } from "./shell.mjs";

/** @import { Audit } from "./api.d.ts" */

const NO_ANSWER = "the server does not answer; see that `miesc serve` is running";
const RECONNECT_MS = 1000;

export class Refusal extends Error {
  /**
   * @param {number} status Zero if the server did not answer.
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

const pause = () => new Promise((resume) => setTimeout(resume, RECONNECT_MS));

let isAway = false;

/** Says that the server is away, until it is back. */
async function awaitServer() {
  notify(NO_ANSWER, true);
  if (isAway) return;
  isAway = true;
  do await pause();
  while (isAway && !(await fetch("/api/v1/health").catch(() => undefined))?.ok);
  noteBack();
}

function noteBack() {
  if (isAway) notify("the server is back");
  isAway = false;
}

/** @type {(method: string, path: string, body: object | undefined, token: string) => Promise<Response>} */
async function fetchWith(method, path, body, token) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    void awaitServer();
    throw new Refusal(0, NO_ANSWER);
  });
  noteBack();
  return response;
}

/**
 * If the token is missing or refused, it waits for another and then goes on.
 * @type {(method: string, path: string, body?: object) => Promise<Response>}
 */
export async function request(method, path, body) {
  const token = currentToken();
  const response = token && (await fetchWith(method, path, body, token));
  if (!response || response.status === 401) return otherToken(token).then(() => request(method, path, body));
  noteAccepted(token);
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `the server answers ${response.status}` }));
  throw new Refusal(response.status, problem.detail);
}

/** @type {(path: string) => Promise<any>} */
export const getJson = async (path) => (await request("GET", path)).json();

/** @param {Audit} audit */
export const hasEnded = ({ state }) => state === "done" || state === "cancelled" || state === "failed";

/**
 * Follows an audit to its end, also through a restart of the server. `EventSource` cannot send the token.
 * @param {string} id
 * @param {(audit: Audit) => void} onChange
 * @param {() => void} onLost
 * @returns {Promise<Audit>}
 */
export async function followAudit(id, onChange, onLost) {
  for (;;) {
    try {
      const { body } = await request("GET", `/audits/${id}/events`);
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      let unfinished = "";
      for (let chunk; (chunk = (await reader?.read())?.value) !== undefined;) {
        const lines = (unfinished + chunk).split("\n");
        unfinished = lines.pop() ?? "";
        for (const line of lines.filter((it) => it.startsWith("data:"))) {
          const audit = JSON.parse(line.slice("data:".length));
          if (hasEnded(audit)) return audit;
          onChange(audit);
        }
      }
    } catch (error) {
      if (error instanceof Refusal && error.status >= 400 && error.status < 500) throw error;
    }
    onLost();
    await pause();
  }
}
