// The HTTP API, and the secrets that a link brought. They last as long as the tab.

export const secrets = {
  /** @param {"token" | "join"} name */
  get: (name) => sessionStorage.getItem(name) ?? "",
  /** @param {"token" | "join"} name @param {string} value */
  set: (name, value) => sessionStorage.setItem(name, value),
};

export class Refusal extends Error {
  /** @param {number} status @param {{error: string, line?: number, column?: number}} body */
  constructor(status, body) {
    super(body.error);
    this.status = status;
    this.line = body.line;
    this.column = body.column;
  }
}

/** @param {string} path @param {RequestInit} [options] */
export async function request(path, options = {}) {
  const headers = { Authorization: `Bearer ${secrets.get("token")}` };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The coordinator cannot be reached.");
  });
  if (!response.ok) throw new Refusal(response.status, await response.json());
  return response;
}

/** @param {string} path */
export const get = async (path) => (await request(path)).json();

/** @param {string} path @param {string} [body] */
export const post = async (path, body) => (await request(path, { method: "POST", body })).json();

/** @returns {Promise<string>} */
export const invite = async () => (await post("v1/invitations")).invitation;

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/**
 * Keeps something up to date that is costly for the coordinator to make. The function that it gives
 * takes the version that is wanted, and a way to load it. Loads go one at a time, with a rest
 * between that grows with their length.
 */
export function refresher() {
  let loaded = "";
  let isBusy = false;
  let wanted = { version: "", load: async () => {} };
  /** @param {string} version @param {() => Promise<void>} load */
  return async (version, load) => {
    wanted = { version, load };
    if (isBusy) return;
    isBusy = true;
    while (loaded !== wanted.version) {
      const start = performance.now();
      loaded = wanted.version;
      // A job may have nothing saved yet, or the coordinator be away. The next version tries again.
      await wanted.load().catch(() => {});
      await sleep(Math.max(500, 3 * (performance.now() - start)));
    }
    isBusy = false;
  };
}
