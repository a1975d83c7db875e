// Web Workers that share out the streams of a run.

const PIECES_A_THREAD = 8;

/** @param {string} base64 */
const decoded = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

class Thread {
  worker = new Worker(new URL("thread.js", import.meta.url), { type: "module" });
  /** @type {Program | undefined} */
  program;

  /** @template Answer @param {ThreadOrder} order @param {AbortSignal} signal @returns {Promise<Answer>} */
  ask(order, signal) {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const giveUp = () => reject(signal.reason);
      signal.addEventListener("abort", giveUp);
      this.worker.onerror = (event) => reject(new Error(event.message));
      this.worker.onmessage = (event) => {
        signal.removeEventListener("abort", giveUp);
        resolve(event.data);
      };
      this.worker.postMessage(order);
    });
  }
}

/** In rising order. @param {Streams[]} parts @param {number} lanes @param {number} threads */
function* piecesOf(parts, lanes, threads) {
  for (const { first, count, length } of parts) {
    const size = threads === 1 ? count : Math.ceil(count / (threads * PIECES_A_THREAD * lanes)) * lanes;
    for (let done = 0; done < count; done += size) {
      yield { first: first + BigInt(done), count: Math.min(size, count - done), length };
    }
  }
}

export class Pool {
  /** @type {Thread[]} */
  #threads = [];
  /** @type {WeakMap<Program, Promise<WebAssembly.Module>>} */
  #modules = new WeakMap();

  /** @param {number} size */
  constructor(size) {
    this.size = size;
  }

  close() {
    for (const thread of this.#threads.splice(0)) thread.worker.terminate();
  }

  /** @param {Thread} thread @param {Work} work */
  async #load(thread, { program, signal }) {
    if (thread.program === program) return;
    const { module, memory, lanes, at } = program.wasm;
    const compiled = this.#modules.get(program) ?? WebAssembly.compile(decoded(module));
    this.#modules.set(program, compiled);
    const streamLength = program.stream_length;
    await thread.ask(
      { type: "load", module: await compiled, memory: decoded(memory), lanes, at, streamLength },
      signal,
    );
    thread.program = program;
  }

  /** @param {Work} work @returns {Promise<Outcome>} */
  async run(work) {
    const { seed, signal } = work;
    signal.throwIfAborted();
    while (this.#threads.length < this.size) this.#threads.push(new Thread());
    const pieces = piecesOf(work.parts, work.program.wasm.lanes, this.size);
    /** @type {bigint[]} */
    const failures = [];

    /** @param {Thread} thread @returns {Promise<BigUint64Array<ArrayBuffer>>} */
    const shift = async (thread) => {
      await this.#load(thread, work);
      for (let piece = pieces.next(); !piece.done; piece = pieces.next()) {
        /** @type {bigint | undefined} */
        const failed = await thread.ask({ type: "run", seed, streams: piece.value }, signal);
        if (failed !== undefined) failures.push(failed);
        if (failures.length > 0) break; // every earlier piece is already out
      }
      return thread.ask({ type: "collect" }, signal);
    };

    // Nothing but its end can stop a thread in the middle of a piece.
    const end = () => this.close();
    signal.addEventListener("abort", end);
    try {
      const words = await Promise.all(this.#threads.map(shift));
      return failures.length > 0 ? { failed: failures.reduce((a, b) => (a < b ? a : b)) } : { words };
    } catch (error) {
      if (!signal.aborted) end();
      throw error;
    } finally {
      signal.removeEventListener("abort", end);
    }
  }
}
