// The fused multiply-add of IEEE 754, which neither WebAssembly nor JavaScript promises.

const FLOATS = [
  { type: 0x7d, splat: 0x13, multiplyAdd: 0x85, extract: 0x1f, epsilon: 2 ** -15 },
  { type: 0x7c, splat: 0x14, multiplyAdd: 0x87, extract: 0x21, epsilon: 2 ** -30 },
];

/** A module whose function f is relaxed_madd on one lane. @param {typeof FLOATS[number]} float */
function probeFor({ type, splat, multiplyAdd, extract }) {
  const [SIMD, LOCAL_GET, END] = [0xfd, 0x20, 0x0b];
  /** @param {number} id @param {number[]} entry */
  const section = (id, entry) => [id, entry.length + 1, 1, ...entry];
  const operands = [0, 1, 2].flatMap((local) => [LOCAL_GET, local, SIMD, splat]);
  const body = [0, ...operands, SIMD, multiplyAdd, 0x02, SIMD, extract, 0, END];
  return Uint8Array.of(
    ...new TextEncoder().encode("\0asm"),
    1,
    0,
    0,
    0,
    ...section(1, [0x60, 3, type, type, type, 1, type]), // its signature
    ...section(3, [0]),
    ...section(7, [1, "f".charCodeAt(0), 0, 0]), // its export
    ...section(10, [body.length, ...body]),
  );
}

/** Whether relaxed_madd rounds once here: a rounded product would lose epsilon squared. */
export const isFused = () =>
  FLOATS.every((float) => {
    const bytes = probeFor(float);
    if (!WebAssembly.validate(bytes)) return false;
    const f = /** @type {typeof fma} */ (new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.f);
    return f(1 + float.epsilon, 1 + float.epsilon, -1 - 2 * float.epsilon) === float.epsilon ** 2;
  });

const scratch = new DataView(new ArrayBuffer(8));

/** A finite double as a whole number of its least step, 2^-1074. @param {number} number */
function inSteps(number) {
  scratch.setFloat64(0, Math.abs(number));
  const bits = scratch.getBigUint64(0);
  const shift = bits >> 52n > 0n ? (bits >> 52n) - 1n : 0n;
  const steps = (bits - (shift << 52n)) << shift;
  return number < 0 ? -steps : steps;
}

/** The double nearest to a positive multiple of 2^-2148. @param {bigint} exact */
function nearest(exact) {
  const cut = BigInt(Math.max(exact.toString(2).length - 53, 1074));
  const isOdd = (exact >> cut) & 1n;
  const mantissa = (exact + (1n << (cut - 1n)) - 1n + isOdd) >> cut;
  const bits = ((cut - 1074n) << 52n) + mantissa;
  scratch.setBigUint64(0, bits);
  return bits >= 0x7ffn << 52n ? Infinity : scratch.getFloat64(0);
}

/**
 * Exact and slow. A module calls it only where relaxed_madd is not fused, and then only near the
 * ends of the doubles.
 * @param {number} a @param {number} b @param {number} c
 */
export function fma(a, b, c) {
  if (!Number.isFinite(a) || !Number.isFinite(b) || a === 0 || b === 0) return a * b + c;
  if (!Number.isFinite(c)) return c;
  const exact = inSteps(a) * inSteps(b) + (inSteps(c) << 1074n);
  return exact < 0n ? -nearest(-exact) : nearest(exact);
}
