// What is known of the cluster, kept up to date from the one event stream.
import { Refusal, get, request, sleep } from "./api.js";

const RETRY_MILLISECONDS = 1000;
const SILENCE_MILLISECONDS = 6000; // the workers come every second
const KEPT_RATES = 120;

export const cluster = {
  /** @type {Map<number, Job>} */
  jobs: new Map(),
  /** @type {WorkerRow[]} */
  workers: [],
  /** Samples a second, by worker's name, for the last few minutes. @type {{time: number, rates: Map<string, number>}[]} */
  rates: [],
  /** @type {"starting" | "live" | "lost" | "refused"} */
  status: "starting",
  readOnly: true,
  readToken: "",
};

/** Fires "change". */
export const changes = new EventTarget();

const announce = () => changes.dispatchEvent(new Event("change"));

/** Takes the answer to a request, unless the feed has already said more. @param {Job} job */
export function learn(job) {
  if (!cluster.jobs.get(job.id)?.outputs) cluster.jobs.set(job.id, job);
  announce();
}

/** @param {WorkerRow[]} workers */
function takeWorkers(workers) {
  const rates = new Map();
  for (const { name, state, rate } of workers) {
    rates.set(name, (rates.get(name) ?? 0) + (state === "idle" ? 0 : (rate ?? 0)));
  }
  cluster.workers = workers;
  cluster.rates = [...cluster.rates.slice(1 - KEPT_RATES), { time: Date.now(), rates }];
}

/** @param {string} name @param {string} json */
function takeEvent(name, json) {
  const data = JSON.parse(json);
  if (name === "jobs") {
    cluster.jobs = new Map(data.map((/** @type {Job} */ job) => [job.id, job]));
    cluster.status = "live";
  } else if (name === "job") {
    cluster.jobs.set(data.id, data);
  } else if (name === "deleted") {
    cluster.jobs.delete(data.id);
  } else if (name === "workers") {
    takeWorkers(data);
  }
}

/** EventSource cannot send the token. */
async function readStream() {
  const stop = new AbortController();
  let watchdog = setTimeout(() => stop.abort(), SILENCE_MILLISECONDS);
  const response = await request("v1/events?workers=1", { signal: stop.signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => stop.abort(), SILENCE_MILLISECONDS);
    const events = (unfinished + chunk.value).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const event of events) {
      const [, name, json] = /event: (\w+)\ndata: ([^\n]*)/.exec(event) ?? [];
      if (name) takeEvent(name, json);
    }
    announce();
  }
}

/** Until the token is refused. Each new stream starts with the present state. */
export async function follow() {
  while (cluster.status !== "refused") {
    try {
      const access = await get("v1/access");
      Object.assign(cluster, { readOnly: access.read_only, readToken: access.read_token });
      await readStream();
      cluster.status = "lost";
    } catch (error) {
      cluster.status = error instanceof Refusal && error.status === 401 ? "refused" : "lost";
    }
    announce();
    await sleep(RETRY_MILLISECONDS);
  }
}
