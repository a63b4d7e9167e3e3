// Made-up training runs, in which the right answer is known for every block.
import { peaksOf } from "../../src/pytorch/history.js";
import { indexActions, readRequests } from "../../src/pytorch/recording/requests.js";
import { TRACE_ACTION } from "../../src/pytorch/snapshot.js";
import { describeTraining } from "../../src/pytorch/training/training.js";

export const KIB = 2 ** 10;
const MODULE_CALL = "torch/nn/modules/module.py:1 _call_impl";

/** Records what a program does, as PyTorch would. A stack is a list of `file:line function`, outermost first. */
export class Tape {
  events = [];
  annotations = [];
  blocks = [];
  calls = ["train.py:1 main"];

  /** With `site` null there is no stack, as on autograd's threads. */
  alloc(bytes, site = "train.py:2 step", category = "other") {
    const stack = site === null ? "" : [...this.calls, site].join("\n");
    const block = { address: 512 * (this.blocks.length + 1), bytes, stack, category, start: this.events.length };
    this.blocks.push(block);
    this.events.push({ action: TRACE_ACTION.alloc, block });
    return block;
  }

  free(...blocks) {
    for (const block of blocks.filter(Boolean)) {
      block.end = this.events.length + 1;
      this.events.push({ action: TRACE_ACTION.free_requested, block }, { action: TRACE_ACTION.free_completed, block });
    }
  }

  runOut() {
    this.events.push({ action: TRACE_ACTION.oom, block: { address: 0, bytes: 2 ** 30, stack: "" } });
  }

  inside(frames, work) {
    this.calls.push(...frames);
    const result = work();
    this.calls.length -= frames.length;
    return result;
  }

  annotate(name, work) {
    const annotation = { name, startEvent: this.events.length, endEvent: Infinity };
    this.annotations.push(annotation);
    work();
    annotation.endEvent = this.events.length;
  }

  /** The true bytes of each category after an event. */
  categoriesAt(event) {
    const totals = {};
    for (const { start, end = Infinity, category, bytes } of this.blocks) {
      if (start <= event && event < end) totals[`${category}Bytes`] = (totals[`${category}Bytes`] ?? 0) + bytes;
    }
    return totals;
  }

  /** The events from `from` up to `to`, as if nothing else had been recorded. */
  snapshot({ stacks = true, annotations = true, from = 0, to = this.events.length } = {}) {
    const events = this.events.slice(from, to);
    const texts = stacks ? [...new Set(events.map(({ block }) => block.stack))].filter(Boolean) : [];
    const ids = new Map(texts.map((text, id) => [text, id]));
    const stackOf = (block) => (block.start >= from ? (ids.get(block.stack) ?? -1) : -1);
    const lists = texts.map((text) => text.split("\n").reverse());
    const frames = lists.flat().map((text) => {
      const [, file, line, name] = /^(.*):(\d+) (.*)$/.exec(text);
      return { file, line: Number(line), name };
    });
    const starts = new Int32Array(lists.length + 1);
    lists.forEach((list, id) => (starts[id + 1] = starts[id] + list.length));
    const live = this.blocks.filter(({ start, end = Infinity }) => start < to && end >= to);
    const trace = {
      device: 0,
      events: {
        action: Uint8Array.from(events, ({ action }) => action),
        address: Float64Array.from(events, ({ block }) => block.address),
        bytes: Float64Array.from(events, ({ block }) => block.bytes),
        stream: new Uint16Array(events.length),
        stack: Int32Array.from(events, ({ block }) => stackOf(block)),
        pool: new Int16Array(events.length),
      },
      segments: [
        { stream: 0, blocks: live.map((each) => ({ ...each, requestedBytes: each.bytes, stack: stackOf(each) })) },
      ],
      annotations: (annotations ? this.annotations : [])
        .filter(({ startEvent, endEvent }) => endEvent > from && startEvent <= to)
        .map(({ name, startEvent, endEvent }) => ({
          name,
          startEvent: Math.max(startEvent - from, 0),
          endEvent: Math.min(endEvent, to) - from,
        })),
    };
    return { devices: [trace], stacks: { frames, starts, frameIds: Int32Array.from(frames.keys()) } };
  }
}

/** The training report of a snapshot's first device, with no allocator: every request is granted as it is. */
export function describeRun(snapshot, capacity) {
  const [trace] = snapshot.devices;
  const { action } = trace.events;
  const requests = readRequests(trace, indexActions(action));
  const failed = (row) => action[requests.startEvent[row]] === TRACE_ACTION.oom;
  const blocks = { ...requests, bytes: requests.requestedBytes.map((bytes, row) => (failed(row) ? 0 : bytes)) };
  const lifetimes = { eventCount: action.length, blocks, segments: [], ooms: [] };
  const { requested } = peaksOf(lifetimes);
  const history = { ...lifetimes, peaks: { requested, allocated: requested, reserved: requested } };
  return { ...describeTraining(snapshot, trace, { requests }, { history, capacity }), peak: requested };
}

/** A stack of layers with autograd and Adam, whose blocks come and go in PyTorch's order. */
export class Model {
  constructor(tape, { layers = 4, width = 96, frozen = 0, optimizer = "Adam" } = {}) {
    Object.assign(this, { tape, width, optimizer });
    const move = (bytes) => tape.alloc(bytes, "torch/nn/modules/module.py:9 _apply", "parameter");
    this.layers = Array.from({ length: layers }, (_, at) => ({
      weights: [12 * width * width, 16 * width * width, 4 * width].map(move),
      isTrained: at >= frozen,
    }));
    this.trained = this.layers.flatMap(({ weights, isTrained }) => (isTrained ? weights : []));
  }

  /** Gives the loss, and what each layer saved. */
  forward(tokens, { saves = true } = {}) {
    const { tape, width } = this;
    const bytes = 4 * width * tokens + 32;
    const input = tape.alloc(8 * tokens, "train.py:3 batch", "activation");
    const saved = [];
    const output = tape.inside(["train.py:4 step", MODULE_CALL], () => {
      let hidden = tape.alloc(bytes, "model.py:1 embed", "activation");
      for (const layer of this.layers) {
        tape.inside(["model.py:2 forward", MODULE_CALL], () => {
          const keeps = saves && layer.isTrained;
          const kind = keeps || !saves ? "activation" : "temporary";
          const scores = tape.alloc(3 * bytes, "layer.py:1 forward", saves ? "temporary" : kind);
          const attended = tape.alloc(bytes, "layer.py:2 forward", kind);
          this.workspace ??= tape.alloc(8_519_680, "layer.py:2 forward");
          tape.free(scores);
          const wide = tape.alloc(4 * bytes, "layer.py:3 forward", kind);
          const next = tape.alloc(bytes, "layer.py:4 forward", "activation");
          if (keeps) saved.push({ layer, blocks: [wide, attended, hidden] });
          else tape.free(wide, attended, hidden);
          hidden = next;
        });
      }
      return hidden;
    });
    const loss = tape.alloc(4, "train.py:5 loss", "activation");
    if (!saves) tape.free(output, input);
    return { loss, saved, bytes, input, output };
  }

  backward({ saved, bytes, input, output }) {
    const { tape } = this;
    const seed = tape.inside(["torch/autograd/__init__.py:1 backward"], () =>
      tape.alloc(4, "torch/autograd/__init__.py:2 _make_grads", "temporary"),
    );
    let flowing = tape.alloc(5 * bytes, null, "temporary");
    tape.free(output);
    for (const { layer, blocks } of saved.toReversed()) {
      layer.weights.forEach((weight, at) => {
        const next = tape.alloc(bytes, null, "temporary");
        const gradient = tape.alloc(weight.bytes, null, weight.gradient ? "temporary" : "gradient");
        tape.free(flowing, blocks[at], weight.gradient && gradient);
        weight.gradient ??= gradient;
        flowing = next;
      });
    }
    tape.free(flowing, input, seed);
  }

  update() {
    const { tape, trained } = this;
    tape.annotate(`Optimizer.step#${this.optimizer}.step`, () => {
      const state = (weight) => tape.alloc(weight.bytes, "torch/optim/adam.py:1 _init_group", "optimizer");
      for (const weight of trained) weight.state ??= [state(weight), state(weight)];
      tape.free(...trained.map(({ bytes }) => tape.alloc(bytes, "torch/optim/adam.py:2 adam", "temporary")).reverse());
    });
  }

  clear({ toNone = true } = {}) {
    this.tape.annotate(`Optimizer.zero_grad#${this.optimizer}.zero_grad`, () => {
      for (const weight of toNone ? this.trained : []) {
        this.tape.free(weight.gradient);
        weight.gradient = undefined;
      }
    });
  }

  /** A forward and a backward pass. */
  learn(tokens) {
    const pass = this.forward(tokens);
    this.backward(pass);
    this.tape.free(pass.loss);
  }

  step(tokens) {
    this.learn(tokens);
    this.update();
    this.clear();
  }

  infer(tokens) {
    this.tape.free(this.forward(tokens, { saves: false }).loss);
  }
}

export function times(count, work) {
  for (let step = 0; step < count; step++) work(step);
}

/** Lengths of batches that never repeat or settle. */
export const varyingTokens = (step) => 200 + ((step * step * 37 + step * 101) % 401);

/** Each way in which a run can be recorded. */
export const RECORDINGS = [
  ["stacks and annotations", {}],
  ["stacks alone", { annotations: false }],
  ["annotations alone", { stacks: false }],
  ["neither", { stacks: false, annotations: false }],
];
