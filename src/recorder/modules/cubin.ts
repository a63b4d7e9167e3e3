// What a cubin says of its kernels and variables. Its machine code is not read.
import { MOST_IMAGE_BYTES, rangeOf } from "./bytes.js";
import { type ElfSymbol, readElf, type Section } from "./elf.js";
import { ImageError } from "./errors.js";
import type { Field, Kernel, Variable } from "./module.js";

const FUNCTION = 2;
/** The second is NVIDIA's own, in a cubin that is yet to be linked. */
const OBJECTS = [1, 13];
const IS_ENTRY = 0x10;
const IS_MANAGED = 0x04;
/** An attribute of this format has a length and that many bytes. Any other has only a value of 16 bits. */
const SIZED_FORMAT = 4;
const ATTRIBUTE = { mostThreads: 0x05, exactThreads: 0x10, parameter: 0x17, largeParameter: 0x45 } as const;
/** From sm_90 on, a kernel's shared section begins with bytes that the system keeps. */
const RESERVED_SHARED_BYTES = 1024;
const ZEROED_SECTION = ".nv.global";
const CONSTANT_SECTION = ".nv.constant3";
const FILLED_SECTIONS = [".nv.global.init", CONSTANT_SECTION];

export type Layout = Pick<Kernel, "name" | "parameters" | "sharedBytes" | "mostThreads">;

export interface Cubin {
  readonly kernels: readonly Layout[];
  readonly variables: readonly Variable[];
}

function* sizedAttributes(info: Buffer): Generator<[kind: number, value: Buffer]> {
  for (let at = 0; at < info.length;) {
    const head = rangeOf(info, at, 4, "an attribute in the cubin");
    const bytes = head[0] === SIZED_FORMAT ? head.readUInt16LE(2) : 0;
    yield [head[1], rangeOf(info, at + 4, bytes, "an attribute in the cubin")];
    at += 4 + bytes;
  }
}

function readAttributes(info: Buffer): Pick<Layout, "parameters" | "mostThreads"> {
  const byOrdinal = new Map<number, Field>();
  let mostThreads: number | undefined;
  for (const [kind, value] of sizedAttributes(info)) {
    if (value.length < 12) continue;
    if (kind === ATTRIBUTE.mostThreads || kind === ATTRIBUTE.exactThreads) {
      mostThreads = value.readUInt32LE(0) * value.readUInt32LE(4) * value.readUInt32LE(8);
    } else if (kind === ATTRIBUTE.parameter || kind === ATTRIBUTE.largeParameter) {
      const bytes = kind === ATTRIBUTE.parameter ? value.readUInt32LE(8) >>> 18 : value.readUInt16LE(8);
      byOrdinal.set(value.readUInt16LE(4), { offset: value.readUInt16LE(6), bytes });
    }
  }
  let end = 0;
  const parameters = Array.from({ length: byOrdinal.size }, (_, ordinal) => {
    const field = byOrdinal.get(ordinal);
    if (!field || field.offset < end) throw new ImageError("a kernel's parameters in the cubin are out of order");
    end = field.offset + field.bytes;
    return field;
  });
  return { parameters, mostThreads };
}

function variablesIn(symbols: readonly ElfSymbol[]): Variable[] {
  let initialBytes = 0;
  return symbols.flatMap(({ name, type, other, section, offset, bytes }) => {
    const isFilled = FILLED_SECTIONS.includes(section?.name ?? "");
    if (!section || !OBJECTS.includes(type) || !(isFilled || section.name === ZEROED_SECTION)) return [];
    const initial = isFilled ? rangeOf(section.contents(), offset, bytes, "a variable in the cubin") : new Uint8Array();
    if ((initialBytes += initial.length) > MOST_IMAGE_BYTES) throw new ImageError("the cubin's variables overlap");
    const [isManaged, isConstant] = [(other & IS_MANAGED) !== 0, section.name === CONSTANT_SECTION];
    return { name, bytes, align: section.align || 1, isManaged, isConstant, initial };
  });
}

export function readCubin(image: Buffer): Cubin {
  const { sections, symbols } = readElf(image);
  const byName = new Map<string, Section>(sections.map((section) => [section.name, section]));
  const reservedBytes = symbols.some(({ name }) => name.startsWith(".nv.reservedSmem")) ? RESERVED_SHARED_BYTES : 0;
  const entries = symbols.filter(({ type, other, section }) => type === FUNCTION && other & IS_ENTRY && section);
  const kernels = [...new Set(entries.map(({ name }) => name))].map((name) => {
    const info = byName.get(`.nv.info.${name}`);
    if (!info) throw new ImageError("a kernel in the cubin has no attributes");
    const sharedBytes = Math.max(0, (byName.get(`.nv.shared.${name}`)?.bytes ?? 0) - reservedBytes);
    return { name, sharedBytes, ...readAttributes(info.contents()) };
  });
  return { kernels, variables: variablesIn(symbols) };
}
