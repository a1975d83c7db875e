// One Web Worker: it calls a compiled program on batches of streams, a stream in each lane.
import { fma } from "./fma.js";

const PAGE_BYTES = 65536;
const STREAM_FAILED = 1;

/** @param {Extract<ThreadOrder, {type: "load"}>} order */
function instantiate({ module, memory: start, lanes, at, streamLength }) {
  const memory = new WebAssembly.Memory({ initial: Math.ceil(at.end / PAGE_BYTES) });
  const env = {
    __linear_memory: memory,
    __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, at.end),
    fma,
  };
  const runBatch = /** @type {(frame: number) => number} */ (
    new WebAssembly.Instance(module, { env }).exports.run_batch
  );
  const bytes = new Uint8Array(memory.buffer);
  const frame = new DataView(memory.buffer);
  bytes.set(start);

  /** A lower lane might have failed later, so after a failure the lower lanes run again. @param {bigint} first @param {number} count */
  function finishBatch(first, count) {
    let failed;
    frame.setBigUint64(at.first_stream, first, true);
    while (count > 0) {
      frame.setUint32(at.stream_count, count, true);
      bytes.fill(0, at.scratch, at.tally);
      if (runBatch(0) !== STREAM_FAILED) break;
      const failedLanes = frame.getUint32(at.failed_lanes, true);
      count = 31 - Math.clz32(failedLanes & -failedLanes);
      const sample = frame.getUint32(at.failed_samples + 4 * count, true);
      failed = (first + BigInt(count)) * BigInt(streamLength) + BigInt(sample);
    }
    return failed;
  }

  return {
    /** Gives the first sample that fails the job, if any does. @param {bigint} seed @param {Streams} streams */
    run(seed, { first, count, length }) {
      frame.setBigUint64(at.seed, seed, true);
      frame.setUint32(at.length, length, true);
      let failed;
      for (let done = 0; done < count && failed === undefined; done += lanes) {
        failed = finishBatch(first + BigInt(done), Math.min(lanes, count - done));
      }
      return failed;
    },
    /** Empties the tally, and gives the index and value of each word that was not zero. */
    collect() {
      const halves = new Uint32Array(memory.buffer, at.tally, (at.tally_end - at.tally) / 4);
      const pairs = [];
      for (let i = 0; i < halves.length; i += 2) {
        if (halves[i] | halves[i + 1]) pairs.push(i / 2, 0, halves[i], halves[i + 1]);
      }
      halves.fill(0);
      return new BigUint64Array(Uint32Array.from(pairs).buffer);
    },
  };
}

/** @type {ReturnType<typeof instantiate>} */
let program;

/** @param {MessageEvent<ThreadOrder>} event */
self.onmessage = ({ data: order }) => {
  if (order.type === "load") {
    program = instantiate(order);
    postMessage(undefined);
  } else {
    postMessage(order.type === "run" ? program.run(order.seed, order.streams) : program.collect());
  }
};
