// The shapes of what the HTTP API and the compute socket send, and the page's two libraries.
declare const Chart: typeof import("chart.js").Chart;

type Pair = [number, number];
type JobState = "queued" | "running" | "paused" | "done" | "failed" | "cancelled";

interface BudgetInput {
  name: string;
  estimate?: number | null;
  uncertainty?: number | null;
  degrees_of_freedom?: number | null;
  sensitivity?: number | null;
  contribution?: number | null;
  share: number | null;
}

interface Budget {
  estimate: number | null;
  uncertainty: number | null;
  coverage_factor: number | null;
  interval: Pair | null;
  inputs: BudgetInput[];
  correlation_share: number | null;
  tolerance: number | null;
  verdict: "validated" | "undecided" | "rejected";
}

interface Estimate {
  mean: number | null;
  stderr: number | null;
  interval: Pair | null;
}

/** An output, or a derived value, which has no sd. */
interface Output extends Estimate {
  sd?: number | null;
  sd_interval?: Pair | null;
  variance_reduction?: number | null;
  differences?: Record<string, Estimate & { from: unknown }>;
  count?: number;
  hits?: number;
  effective_samples?: number;
  failure_point?: Record<string, number | null>;
  reference?: number;
  true_error?: number | null;
  quantiles?: Record<string, number | null>;
  quantile_intervals?: Record<string, Pair | null>;
  tail_means?: Record<string, number | null>;
  tail_mean_intervals?: Record<string, Pair | null>;
  first_order?: Record<string, number | null>;
  first_order_intervals?: Record<string, Pair | null>;
  total?: Record<string, number | null>;
  total_intervals?: Record<string, Pair | null>;
  gum?: Budget;
  symmetric?: Pair | null;
  shortest?: Pair | null;
  histogram?: { edges: number[]; counts: number[]; below: number; above: number } | null;
}

interface Point {
  params: Record<string, unknown>;
  outputs: Record<string, Output>;
  derived?: Record<string, Output>;
}

interface Picture {
  value: string;
  x: string;
  y: string;
  width: number;
  height: number;
  x_range: Pair;
  y_range: Pair;
}

/** A summary from the list of jobs, or with `outputs` a whole result. */
interface Job {
  id: number;
  name: string | null;
  state: JobState;
  samples: number;
  budget: number | null;
  seconds: number;
  progress?: number;
  outputs?: Record<string, Output>;
  derived?: Record<string, Output>;
  points?: Point[];
  image?: Picture;
  warnings?: string[];
  error?: string;
  waiting?: string;
  tolerance_met?: boolean;
  confidence?: number;
  coverage?: number;
  seed?: number | string;
  sampler?: string;
  arithmetic?: string;
  digest?: string | null;
  extern_versions?: Record<string, string>;
  workers?: { name: string; kind: string; samples: number }[];
}

/** A job as it is submitted. */
interface JobText {
  model: string | string[];
  name?: string | null;
  params?: Record<string, unknown>;
  image?: Partial<Picture>;
  [key: string]: unknown;
}

interface WorkerRow {
  id: string;
  name: string;
  kind: string;
  device: string;
  state: string;
  samples: number;
  rate: number | null;
  audits: number;
}

interface Moment {
  samples: number;
  mean: number | null;
  stderr: number | null;
  low: number | null;
  high: number | null;
}

interface Samples {
  count: number;
  inputs: Record<string, (number | null)[]>;
  outputs: Record<string, (number | null)[]>;
}

/** A part of the page. */
interface View {
  elements: HTMLElement[];
  update?(): void;
  close?(): void;
}

/** What the cards of a job's view are to show. */
interface Focus {
  job: Job;
  name: string;
  output: Output;
  outputNumber: number;
  pointNumber: number;
}

interface Card {
  element: HTMLElement;
  show(focus: Focus): void;
  close?(): void;
}

type Addresses = Record<
  | "seed"
  | "first_stream"
  | "stream_count"
  | "length"
  | "failed_lanes"
  | "failed_samples"
  | "scratch"
  | "tally"
  | "tally_end"
  | "end",
  number
>;

interface Program {
  program: number;
  stream_length: number;
  wasm: { module: string; memory: string; lanes: number; at: Addresses };
  shader?: { source: string; targets: number };
}

/** Consecutive streams of one length. */
interface Streams {
  first: bigint;
  count: number;
  length: number;
}

interface Work {
  program: Program;
  seed: bigint;
  parts: Streams[];
  signal: AbortSignal;
}

/** The first sample that fails the job, or else pairs of an index and a word of the dense tally. */
type Outcome = { failed: bigint } | { words: BigUint64Array<ArrayBuffer>[] };

type ThreadOrder =
  | {
      type: "load";
      module: WebAssembly.Module;
      memory: Uint8Array;
      lanes: number;
      at: Addresses;
      streamLength: number;
    }
  | { type: "run"; seed: bigint; streams: Streams }
  | { type: "collect" };

type TabOrder =
  | { type: "welcome" | "cancel" }
  | { type: "dismiss"; reason: string }
  | ({ type: "load" } & Program)
  | { type: "unload"; program: number }
  | { type: "run"; run: number; program: number; seed: string; first_sample: string; sample_count: string };
