// Calls the server. The token lives as long as the tab, and is sent only as a header.

/** @import { Audit } from "./api.d.ts" */

const TOKEN_KEY = "miesc-token";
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

/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(TOKEN_KEY, token.trim());

export const hasToken = () => Boolean(sessionStorage.getItem(TOKEN_KEY));

/** @type {(method: string, path: string, body?: object) => Promise<Response>} */
export async function request(method, path, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Refusal(0, "the server does not answer; see that `miesc serve` is running");
  });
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
    await new Promise((resume) => setTimeout(resume, RECONNECT_MS));
  }
}
