// This tab as a device. The coordinator compiles, and says which samples to run; the tab hands back
// the words that the program filled.
import { get } from "../api.js";
import { isFused } from "./fma.js";
import { Gpu } from "./gpu.js";
import { Pool } from "./pool.js";

const RETRY_MILLISECONDS = 2000;
const IDLE_MILLISECONDS = 1000;
const Reply = { WORDS: 0n, FAILED_SAMPLE: 1n, ERROR: 2n };

/** @typedef {{invitation: string, name: string, threads: number, gpu: boolean}} Settings */

/** The whole streams, and then a short one. @param {bigint} first @param {bigint} count @param {number} length */
function partsOf(first, count, length) {
  const start = first / BigInt(length);
  const whole = count / BigInt(length);
  const rest = Number(count % BigInt(length));
  const parts = [
    { first: start, count: Number(whole), length },
    { first: start + whole, count: 1, length: rest },
  ];
  return parts.filter((part) => part.count > 0 && part.length > 0);
}

/** Fires "change". */
class Tab extends EventTarget {
  /** @type {"off" | "connecting" | "idle" | "busy"} */
  status = "off";
  dismissal = "";
  rate = 0;
  samples = { wasm: 0, gpu: 0 };

  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Pool | undefined} */
  #pool;
  /** @type {Gpu | undefined} */
  #gpu;
  /** @type {Map<number, Program>} */
  #programs = new Map();
  #run = new AbortController();
  #timer = 0;
  #version = "";

  get isOn() {
    return this.status !== "off";
  }

  /** @param {Settings} settings */
  start(settings) {
    this.dismissal = "";
    this.#pool = new Pool(settings.threads);
    this.#gpu = settings.gpu ? new Gpu() : undefined;
    this.#connect(settings);
  }

  stop() {
    this.#disconnect();
    this.#pool?.close();
    this.#gpu?.close();
    this.#setStatus("off");
  }

  /** @param {Tab["status"]} status */
  #setStatus(status) {
    clearTimeout(this.#timer);
    this.status = status;
    this.dispatchEvent(new Event("change"));
  }

  #disconnect() {
    this.#run.abort();
    this.#programs.clear();
    if (this.#socket) this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket?.close();
  }

  /** @param {Settings} settings */
  #connect(settings) {
    this.#setStatus("connecting");
    const socket = new WebSocket(new URL("v1/compute", location.href).href.replace(/^http/, "ws"), "ulam");
    this.#socket = socket;
    socket.onopen = async () => {
      this.#version ||= (await get("healthz")).version; // that of the coordinator which served this page
      const gpu = this.#gpu?.name();
      const threads = `WebAssembly, ${settings.threads} thread${settings.threads > 1 ? "s" : ""}`;
      const device = gpu ? `${threads}; WebGL2 on ${gpu}` : threads;
      socket.send(
        JSON.stringify({ ...settings, version: this.#version, device, fused: isFused(), gpu: Boolean(gpu) }),
      );
    };
    socket.onmessage = (event) => this.#obey(socket, JSON.parse(event.data));
    socket.onclose = () => {
      this.#disconnect();
      this.#setStatus("connecting");
      this.#timer = setTimeout(() => this.#connect(settings), RETRY_MILLISECONDS);
    };
  }

  /** @param {WebSocket} socket @param {TabOrder} order */
  #obey(socket, order) {
    switch (order.type) {
      case "welcome":
      case "cancel":
        this.#run.abort();
        return this.#setStatus("idle");
      case "dismiss":
        this.dismissal = order.reason;
        return this.stop();
      case "load":
        return this.#programs.set(order.program, order);
      case "unload":
        return this.#programs.delete(order.program);
      case "run":
        return this.#answer(socket, order);
    }
  }

  /** @param {WebSocket} socket @param {Extract<TabOrder, {type: "run"}>} order */
  async #answer(socket, order) {
    const { signal } = (this.#run = new AbortController());
    const program = /** @type {Program} */ (this.#programs.get(order.program));
    const parts = partsOf(BigInt(order.first_sample), BigInt(order.sample_count), program.stream_length);
    this.#setStatus("busy");
    const reply = await this.#compute(
      { program, seed: BigInt(order.seed), parts, signal },
      Number(order.sample_count),
    ).catch((error) => [BigUint64Array.of(Reply.ERROR), new TextEncoder().encode(String(error))]);
    if (signal.aborted) return;
    socket.send(new Blob([BigUint64Array.of(BigInt(order.run)), ...reply]));
    this.#timer = setTimeout(() => this.#setStatus("idle"), IDLE_MILLISECONDS);
  }

  /** What the GPU cannot do, or loses, the threads do. @param {Work} work @param {number} samples */
  async #compute(work, samples) {
    const start = performance.now();
    const onGpu = await this.#gpu?.run(work);
    const outcome = onGpu ?? (await /** @type {Pool} */ (this.#pool).run(work));
    this.samples[onGpu ? "gpu" : "wasm"] += samples;
    this.rate = (1000 * samples) / Math.max(performance.now() - start, 1);
    this.dispatchEvent(new Event("change"));
    return "failed" in outcome
      ? [BigUint64Array.of(Reply.FAILED_SAMPLE, outcome.failed)]
      : [BigUint64Array.of(Reply.WORDS), ...outcome.words];
  }
}

export const tab = new Tab();
