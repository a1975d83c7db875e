// Runs a program's shader in WebGL2, a stream in each pixel.
import { sleep } from "../api.js";

const ROW = 256;
const MOST_ROWS = 1024;
const DRAW_MILLISECONDS = 50; // a long draw would freeze the screen, or be killed

const COVER_EVERYTHING = `#version 300 es
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }`;

/** @typedef {{linked: WebGLProgram, targets: number, rows: number}} Shader */

/** @param {WebGLContextAttributes} [attributes] */
const newContext = (attributes) => document.createElement("canvas").getContext("webgl2", attributes);

/** @param {WebGL2RenderingContext | null} gl */
const release = (gl) => gl?.getExtension("WEBGL_lose_context")?.loseContext();

export function hasFastGpu() {
  const gl = newContext({ failIfMajorPerformanceCaveat: true });
  release(gl);
  return gl !== null;
}

/** @param {WebGL2RenderingContext} gl @param {NonNullable<Program["shader"]>} shader @returns {Shader | undefined} */
function link(gl, { source, targets }) {
  const linked = gl.createProgram();
  for (const [kind, text] of /** @type {const} */ ([
    [gl.VERTEX_SHADER, COVER_EVERYTHING],
    [gl.FRAGMENT_SHADER, source],
  ])) {
    const shader = gl.createShader(kind);
    if (!shader) return undefined;
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    gl.attachShader(linked, shader);
  }
  gl.linkProgram(linked);
  return gl.getProgramParameter(linked, gl.LINK_STATUS) ? { linked, targets, rows: 1 } : undefined;
}

/** @param {WebGL2RenderingContext} gl */
function attachTargets(gl) {
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  for (let i = 0; i < Math.min(gl.getParameter(gl.MAX_DRAW_BUFFERS), 8); i++) {
    const target = gl.createRenderbuffer();
    gl.bindRenderbuffer(gl.RENDERBUFFER, target);
    gl.renderbufferStorage(gl.RENDERBUFFER, gl.RGBA32UI, ROW, MOST_ROWS);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0 + i, gl.RENDERBUFFER, target);
  }
}

/** Gives each target's pixels. @param {WebGL2RenderingContext} gl @param {Shader} shader @param {bigint} seed @param {Streams} streams */
async function draw(gl, { linked, targets }, seed, { first, count, length }) {
  /** @param {string} name */
  const uniform = (name) => gl.getUniformLocation(linked, name);
  const attachments = Array.from({ length: targets }, (_, i) => gl.COLOR_ATTACHMENT0 + i);
  const rows = Math.ceil(count / ROW);
  gl.useProgram(linked);
  gl.uniform2uiv(uniform("seed"), new Uint32Array(BigUint64Array.of(seed).buffer));
  gl.uniform2uiv(uniform("first_stream"), new Uint32Array(BigUint64Array.of(first).buffer));
  gl.uniform1ui(uniform("stream_count"), count);
  gl.uniform1ui(uniform("stream_length"), length);
  gl.uniform1ui(uniform("row_length"), ROW);
  gl.drawBuffers(attachments);
  gl.viewport(0, 0, ROW, rows);
  gl.drawArrays(gl.TRIANGLES, 0, 3);

  const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
  gl.flush();
  while (fence && gl.clientWaitSync(fence, 0, 0) === gl.TIMEOUT_EXPIRED) await sleep(1);
  gl.deleteSync(fence);
  return attachments.map((attachment) => {
    const pixels = new Uint32Array(4 * ROW * rows);
    gl.readBuffer(attachment);
    gl.readPixels(0, 0, ROW, rows, gl.RGBA_INTEGER, gl.UNSIGNED_INT, pixels);
    return pixels;
  });
}

/** One of the 64-bit words, added up over the pixels. @param {Uint32Array[]} targets @param {number} word */
function total(targets, word) {
  const pixels = targets[word >> 1];
  let [low, high] = [0, 0];
  for (let i = 2 * (word & 1); i < pixels.length; i += 4) {
    low += pixels[i];
    high += pixels[i + 1];
  }
  return (BigInt(high) << 32n) + BigInt(low);
}

export class Gpu {
  #gl = newContext();
  /** @type {WeakMap<Program, Shader | undefined>} */
  #shaders = new WeakMap();

  constructor() {
    const gl = this.#gl;
    if (!gl) return;
    attachTargets(gl);
    gl.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault()); // asks for it back
    gl.canvas.addEventListener("webglcontextrestored", () => {
      this.#shaders = new WeakMap();
      attachTargets(gl);
    });
  }

  /** @returns {string | undefined} */
  name() {
    const gl = this.#gl;
    return gl?.getParameter(
      gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER,
    );
  }

  close() {
    release(this.#gl);
  }

  /** Gives nothing if it cannot run the program, or loses its context. @param {Work} work @returns {Promise<Outcome | undefined>} */
  async run({ program, seed, parts, signal }) {
    const gl = this.#gl;
    if (!gl || gl.isContextLost() || !program.shader) return undefined;
    if (!this.#shaders.has(program)) this.#shaders.set(program, link(gl, program.shader));
    const shader = this.#shaders.get(program);
    if (!shader) return undefined;
    const counts = new BigUint64Array(2 * shader.targets - 1);
    for (const part of parts) {
      for (let done = 0; done < part.count;) {
        const streams = {
          ...part,
          first: part.first + BigInt(done),
          count: Math.min(ROW * shader.rows, part.count - done),
        };
        const start = performance.now();
        const targets = await draw(gl, shader, seed, streams);
        signal.throwIfAborted();
        if (gl.isContextLost() || gl.getError() !== gl.NO_ERROR) return undefined;
        if (total(targets, 0) > 0n) {
          const pixel = targets[0].findIndex((value, i) => i % 4 === 0 && value > 0) / 4;
          return {
            failed:
              (streams.first + BigInt(pixel)) * BigInt(program.stream_length) +
              BigInt(targets[0][4 * pixel] - 1),
          };
        }
        counts.forEach((count, i) => (counts[i] = count + total(targets, i + 1)));
        const fitting = (Math.ceil(streams.count / ROW) * DRAW_MILLISECONDS) / (performance.now() - start);
        shader.rows = Math.min(Math.ceil(fitting), 2 * shader.rows, MOST_ROWS);
        done += streams.count;
      }
    }
    return {
      words: [BigUint64Array.from([...counts].flatMap((count, i) => (count ? [BigInt(i), count] : [])))],
    };
  }
}
