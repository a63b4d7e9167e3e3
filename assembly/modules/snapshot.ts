// The hot loops of reading a PyTorch memory snapshot. src/formats/pickle and src/formats/snapshot do the rest.
export { eventsHave, finishEvents, foldDict, foldList, MAX_BYTES } from "../snapshot/fold";
export { CONSTANT_TAG, OBJECT_TAG, STRING_TAG, TAG_BITS, TAG_MASK } from "../snapshot/handles";
export { EVENT_TAG, FRAME_TAG, PAIR_TAG, STACK_TAG } from "../snapshot/handles";
export { EMPTY_DICT, EMPTY_LIST, FALSE, NONE, NUMBER, TRUE } from "../snapshot/handles";
export { POOL_KEY, STREAM_KEY } from "../snapshot/known";
export * from "../snapshot/layout";
export { commonOpcodes, NOT_MEMOIZED } from "../snapshot/opcodes";
export { Action, Key } from "../snapshot/words";
