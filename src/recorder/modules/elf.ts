// The sections and symbols of a cubin, which is a 64-bit ELF file.
import { rangeOf, sizeAt, textAt } from "./bytes.js";
import { ImageError } from "./errors.js";

const MAGIC = 0x7f454c46;
const CUDA_MACHINE = 190;
const HEADER_BYTES = 64;
const SECTION_HEADER_BYTES = 64;
const SYMBOL_BYTES = 24;
const SYMBOL_TABLE = 2;
/** ELF's SHN_XINDEX: the section's number does not fit in 16 bits, and is stored elsewhere. */
const NUMBER_IS_ELSEWHERE = 0xffff;

export interface Section {
  readonly name: string;
  readonly bytes: number;
  readonly align: number;
  /** Only for a section that takes room in the file. */
  contents(): Buffer;
}

export interface ElfSymbol {
  readonly name: string;
  readonly type: number;
  /** NVIDIA's flags. */
  readonly other: number;
  /** None if another file defines it. */
  readonly section?: Section;
  readonly offset: number;
  readonly bytes: number;
}

export const isCubin = (image: Buffer): boolean => image.length >= 4 && image.readUInt32BE(0) === MAGIC;

/**
 * Reads names from a string table, up to a total length. Names may overlap, so without that limit a small table could
 * yield any amount of text.
 */
function namesIn(table: Buffer): (offset: number) => string {
  let charactersLeft = 16 * table.length + 2 ** 16;
  return (offset) => {
    const name = textAt(table, offset);
    if ((charactersLeft -= name.length) < 0) throw new ImageError("the cubin's names overlap");
    return name;
  };
}

export function readElf(image: Buffer): { sections: Section[]; symbols: ElfSymbol[] } {
  const head = rangeOf(image, 0, HEADER_BYTES, "the cubin's header");
  if (head[4] !== 2 || head.readUInt16LE(18) !== CUDA_MACHINE) throw new ImageError("it is an ELF file, but no cubin");
  const headerAt = (index: number): Buffer =>
    rangeOf(
      image,
      sizeAt(head, 40) + index * SECTION_HEADER_BYTES,
      SECTION_HEADER_BYTES,
      "the cubin's list of sections",
    );
  const contentsOf = (header: Buffer): Buffer =>
    rangeOf(image, sizeAt(header, 24), sizeAt(header, 32), "a section of the cubin");

  const count = head.readUInt16LE(60) || sizeAt(headerAt(0), 32);
  const headers: Buffer[] = [];
  while (headers.length < count) headers.push(headerAt(headers.length));
  const namesIndex =
    head.readUInt16LE(62) === NUMBER_IS_ELSEWHERE ? headerAt(0).readUInt32LE(40) : head.readUInt16LE(62);
  const sectionName = namesIn(contentsOf(headerAt(namesIndex)));
  const sections = headers.map((header) => ({
    name: sectionName(header.readUInt32LE(0)),
    bytes: sizeAt(header, 32),
    align: sizeAt(header, 48),
    contents: () => contentsOf(header),
  }));

  const tableHeader = headers.find((header) => header.readUInt32LE(4) === SYMBOL_TABLE);
  if (!tableHeader) throw new ImageError("the cubin has no symbols");
  const table = contentsOf(tableHeader);
  const symbolName = namesIn(contentsOf(headerAt(tableHeader.readUInt32LE(40))));
  const symbols = Array.from({ length: Math.floor(table.length / SYMBOL_BYTES) }, (_, index) => {
    const entry = table.subarray(index * SYMBOL_BYTES);
    const sectionIndex = entry.readUInt16LE(6);
    return {
      name: symbolName(entry.readUInt32LE(0)),
      type: entry[4] & 0xf,
      other: entry[5],
      section: sectionIndex === 0 ? undefined : sections[sectionIndex],
      offset: sizeAt(entry, 8),
      bytes: sizeAt(entry, 16),
    };
  });
  return { sections, symbols };
}
