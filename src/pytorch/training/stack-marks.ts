import { NO_STACK, type StackFrame, type StackTable } from "../snapshot.js";

/** What a stack shows of the work that was going on, as bits. */
export const MARK = {
  /** Set for every stack, so that 0 can stand for "not looked at yet". */
  seen: 1,
  python: 2,
  /** Inside a call of an `nn.Module`. */
  module: 4,
  backward: 8,
  /** The gradient of the loss itself, which `backward()` holds from its start to its end. */
  seed: 16,
  optimizer: 32,
  /** An optimizer making its state. */
  state: 64,
  /** Building, loading or moving a model. */
  model: 128,
  /** A forward pass that an optimizer runs through a closure, as with Lightning and L-BFGS. */
  closure: 256,
} as const;

const PYTHON_FILE = /\.py$|^<.*>$/;
const OPTIMIZER_FILE = /torch[\\/]optim[\\/]/;
const BACKWARD_NAME = /^(?:backward|unpack_hook|recompute_fn)$|Backward\d*(?:::apply|$)|autograd::[Ee]ngine/;
const MODEL_NAME = /^(?:_apply|_?load_(?:from_)?state_dict|from_pretrained|reset_parameters|__deepcopy__)$/;
const LAYER_FILE = /torch[\\/]nn[\\/]modules[\\/]/;

export function isModuleCall({ name }: StackFrame): boolean {
  return name === "_call_impl";
}

function marksOfFrame(frame: StackFrame): number {
  const { file, name } = frame;
  const isOptimizer = OPTIMIZER_FILE.test(file);
  return (
    MARK.seen |
    (PYTHON_FILE.test(file) ? MARK.python : 0) |
    (isModuleCall(frame) ? MARK.module : 0) |
    (BACKWARD_NAME.test(name) ? MARK.backward : 0) |
    (name === "_make_grads" ? MARK.seed : 0) |
    (isOptimizer ? MARK.optimizer : 0) |
    (isOptimizer && /^(?:_init_group|__init__|load_state_dict)$/.test(name) ? MARK.state : 0) |
    (MODEL_NAME.test(name) || (name === "__init__" && LAYER_FILE.test(file)) ? MARK.model : 0) |
    (name.endsWith("closure") ? MARK.closure : 0)
  );
}

/** Gives a stack's marks, or 0 where there is no stack. Each frame and each stack is read once. */
export function stackMarker({ frames, starts, frameIds }: StackTable): (stack: number) => number {
  const [ofFrame, ofStack] = [new Uint16Array(frames.length), new Uint16Array(starts.length)];
  return (stack) => {
    if (stack === NO_STACK) return 0;
    if (ofStack[stack] !== 0) return ofStack[stack];
    let marks = 0;
    for (let at = starts[stack]; at < starts[stack + 1]; at++) {
      marks |= ofFrame[frameIds[at]] ||= marksOfFrame(frames[frameIds[at]]);
    }
    if (marks & MARK.closure) marks &= ~MARK.optimizer;
    return (ofStack[stack] = marks);
  };
}
