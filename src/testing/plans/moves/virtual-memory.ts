// Moves on addresses and pages. Other moves reach those bytes through windows: small views at the edges of pages.
import { mappingsIn } from "../../model/pieces.js";
import { type Mapping, PAGE_BYTES } from "../../model/things.js";
import type { Sketch } from "../sketch.js";
import { chain } from "./graph-scenes.js";
import { launch } from "./graphs.js";
import { freshBuffer, type Move, readBack, smallSize } from "./picks.js";

const MOST_RANGES = 2;
const MOST_PAGES = 3;

const liveOf = (sketch: Sketch, role: "addresses" | "pages"): string[] =>
  sketch.liveNames(({ block, isView }) => block.role === role && !isView);

function newPages(sketch: Sketch, bytes: number): string {
  const id = sketch.name("pages");
  sketch.force({ op: "pages", id, bytes, ...sketch.context() });
  return id;
}

/** Maps new or existing pages. Existing ones often get a second address for the same bytes. */
function mapAt(sketch: Sketch, to: string, offset: number, bytes: number): void {
  const { choices } = sketch;
  const old = liveOf(sketch, "pages").filter((name) => sketch.lookUp(name).bytes === bytes);
  const isOld = old.length >= MOST_PAGES || (old.length > 0 && choices.oneIn(2));
  const pages = isOld ? choices.pick(old) : newPages(sketch, bytes);
  if (!sketch.add({ op: "map", pages, to, offset })) return;
  for (const context of sketch.boundNames("context")) {
    if (context === "main" || choices.oneIn(2))
      sketch.force({ op: "grant", to, offset, bytes, ...sketch.context(context) });
  }
  if (choices.oneIn(5)) sketch.force({ op: "free", id: pages });
}

function addresses(sketch: Sketch): string {
  const { choices } = sketch;
  const old = liveOf(sketch, "addresses");
  if (old.length >= MOST_RANGES) return choices.pick(old);
  const [id, pages] = [sketch.name("addresses"), choices.between(1, 3)];
  sketch.force({ op: "addresses", id, bytes: pages * PAGE_BYTES });
  for (let page = 0; page < pages;) {
    const count = page + 1 < pages && choices.oneIn(4) ? 2 : 1;
    mapAt(sketch, id, page * PAGE_BYTES, count * PAGE_BYTES);
    page += count;
  }
  for (let page = 0; page < pages; page++) {
    const bytes = smallSize(sketch);
    const offset = page * PAGE_BYTES - (page > 0 && choices.oneIn(2) ? 4 * choices.below(bytes / 4) : 0);
    const op = choices.oneIn(4) ? "block" : "view";
    sketch.force({ op, id: sketch.name(op), of: id, offset, bytes });
  }
  return id;
}

function someRange(sketch: Sketch): string {
  const old = liveOf(sketch, "addresses");
  return old.length > 0 ? sketch.choices.pick(old) : addresses(sketch);
}

function onMapping(act: (sketch: Sketch, range: string, mapping: Mapping) => unknown): Move {
  return (sketch) => {
    const range = someRange(sketch);
    const mappings = mappingsIn(sketch.lookUp(range));
    return mappings.length > 0 && act(sketch, range, sketch.choices.pick(mappings));
  };
}

/** A graph goes on working while the pages under it change. */
function swapPages(sketch: Sketch, range: string, { start: offset, bytes: mappedBytes }: Mapping): void {
  const bytes = smallSize(sketch);
  const [window, other] = [sketch.name("view"), freshBuffer(sketch, bytes)];
  sketch.force({ op: "view", id: window, of: range, offset, bytes });
  // The mapping may be read-only, with work pending that a change of access must wait for.
  if (!sketch.add({ op: "grant", to: range, offset, bytes: mappedBytes })) return;
  const [from, to] = sketch.choices.oneIn(2) ? [window, other] : [other, window];
  const graph = chain(sketch, [
    sketch.choices.oneIn(2) ? { op: "copy", from, to } : { op: "kernel", reads: [from], writes: [to] },
  ]);
  launch(sketch, graph);
  if (sketch.add({ op: "unmap", from: range, offset, bytes: mappedBytes })) mapAt(sketch, range, offset, mappedBytes);
  if (launch(sketch, graph)) readBack(sketch, to);
}

export const VIRTUAL_MEMORY_MOVES = {
  addresses,
  pages: (sketch) => liveOf(sketch, "pages").length < MOST_PAGES && newPages(sketch, PAGE_BYTES),
  map(sketch) {
    const range = sketch.lookUp(someRange(sketch));
    const offsets = Array.from({ length: range.bytes / PAGE_BYTES }, (_, page) => page * PAGE_BYTES);
    const offset = offsets.find((each) => mappingsIn({ ...range, offset: each, bytes: PAGE_BYTES }).length === 0);
    if (offset !== undefined) mapAt(sketch, range.block.name, offset, PAGE_BYTES);
  },
  grant: onMapping((sketch, to, { start: offset, bytes }) => {
    const access = sketch.choices.pick(["read-write", "read", "read", "none"] as const);

    sketch.add({ op: "grant", to, offset, bytes, access, ...sketch.context() });
  }),
  unmap: onMapping(
    (sketch, from, { start: offset, bytes }) =>
      (sketch.choices.oneIn(3) && sketch.add({ op: "unmap", from, offset })) ||
      sketch.add({ op: "unmap", from, offset, bytes }),
  ),
  swapPages: onMapping(swapPages),
} satisfies Record<string, Move>;
