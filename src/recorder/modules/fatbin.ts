// nvcc's container of PTX and cubins. NVIDIA does not document it; this is what nvcc 12 and 13 write.
//
//   fatbin:  0 magic   4 version   6 header's bytes   8 bytes of all entries
//   entry:   0 kind    4 header's bytes   8 payload's bytes   16 packed bytes   28 architecture   40 flags
//           56 unpacked bytes
import { decompress as unpackZstd } from "fzstd";
import lz4 from "lz4js";
import { messageOf } from "../../core/support/index.js";
import { MOST_IMAGE_BYTES, rangeOf, sizeAt, textAt } from "./bytes.js";
import { isCubin } from "./elf.js";
import { ImageError } from "./errors.js";

const MAGIC = 0xba55ed50;
const HEADER_BYTES = 16;
const ENTRY_HEADER_BYTES = 64;
const KIND = { ptx: 1, cubin: 2 } as const;
const FLAG = { lz4: 0x2000, zstd: 0x8000, forOneCard: 0x100000 } as const;
/** The architecture of the GPU that the stand-in presents: sm_90. */
const OWN_ARCHITECTURE = 90;
/** One byte of LZ4 unpacks to at most this many. */
const BEST_LZ4_RATIO = 255;

/** What one source file was compiled to. */
export interface Code {
  readonly ptx?: string;
  readonly cubin?: Buffer;
  /** The PTX is for an older GPU than the cubin, so `__CUDA_ARCH__` may have left a kernel's body out of it. */
  readonly isPtxOlder?: boolean;
  readonly architecture?: number;
}

export interface Built {
  readonly architecture: number;
  /** The code runs on exactly that architecture and no later one, as with sm_90a. */
  readonly isForOneCard: boolean;
}

interface Entry extends Built {
  readonly kind: number;
  readonly header: Buffer;
  readonly payload: Buffer;
}

export const isFatbin = (image: Buffer): boolean => image.length >= 4 && image.readUInt32LE(0) === MAGIC;

/** The item for the newest architecture that the stand-in's GPU could run, or else the oldest of the others. */
export function bestOf<Item extends Built>(items: readonly Item[]): Item | undefined {
  const distance = ({ architecture, isForOneCard }: Built): number =>
    (architecture <= OWN_ARCHITECTURE ? OWN_ARCHITECTURE - architecture : architecture) - Number(isForOneCard) / 2;
  return items.reduce<Item | undefined>(
    (best, item) => (best && distance(best) <= distance(item) ? best : item),
    undefined,
  );
}

function entriesOf(image: Buffer): Entry[] {
  const head = rangeOf(image, 0, HEADER_BYTES, "the fatbin's header");
  const version = head.readUInt16LE(4);
  if (version !== 1) throw new ImageError(`the fatbin has version ${version}, which memtwin does not know`);
  const body = rangeOf(image, head.readUInt16LE(6), sizeAt(head, 8), "the fatbin");
  const entries: Entry[] = [];
  for (let at = 0; at < body.length;) {
    const header = rangeOf(body, at, ENTRY_HEADER_BYTES, "an entry of the fatbin");
    const headerBytes = header.readUInt32LE(4);
    if (headerBytes < ENTRY_HEADER_BYTES) throw new ImageError("an entry of the fatbin has too short a header");
    const payload = rangeOf(body, at + headerBytes, sizeAt(header, 8), "an entry of the fatbin");
    const isForOneCard = (header.readUInt32LE(40) & FLAG.forOneCard) !== 0;
    entries.push({
      kind: header.readUInt16LE(0),
      architecture: header.readUInt32LE(28),
      isForOneCard,
      header,
      payload,
    });
    at += headerBytes + payload.length;
  }
  return entries;
}

function unpackLz4(packed: Buffer, into: Buffer): void {
  if (lz4.decompressBlock(packed, into, 0, packed.length, 0) !== into.length) throw new Error("its length is wrong");
}

function contentsOf({ header, payload }: Entry): Buffer {
  const flags = header.readUInt32LE(40);
  if (!(flags & (FLAG.lz4 | FLAG.zstd))) return payload;
  const packed = rangeOf(payload, 0, header.readUInt32LE(16), "a compressed entry of the fatbin");
  const bytes = sizeAt(header, 56);
  try {
    if (bytes > (flags & FLAG.lz4 ? Math.min(packed.length * BEST_LZ4_RATIO, MOST_IMAGE_BYTES) : MOST_IMAGE_BYTES))
      throw new Error(`it claims to hold ${bytes} bytes`);
    const contents = Buffer.alloc(bytes);
    (flags & FLAG.lz4 ? unpackLz4 : unpackZstd)(packed, contents);
    return contents;
  } catch (error) {
    throw new ImageError(`an entry of the fatbin cannot be unpacked: ${messageOf(error)}`);
  }
}

/** Gives neither PTX nor a cubin if the fatbin holds only other kinds of code, as for link-time optimisation. */
export function readFatbin(image: Buffer): Code {
  const entries = entriesOf(image);
  const [ptxEntry, cubinEntry] = [KIND.ptx, KIND.cubin].map((wanted) =>
    bestOf(entries.filter(({ kind }) => kind === wanted)),
  );
  const ptx = ptxEntry && textAt(contentsOf(ptxEntry));
  const cubin = cubinEntry && contentsOf(cubinEntry);
  // An unknown kind of compression would look like none.
  if (ptx !== undefined && !ptx.includes(".version")) throw new ImageError("the fatbin's PTX is in an unknown form");
  if (cubin && !isCubin(cubin)) throw new ImageError("the fatbin's cubin is in an unknown form");
  const isPtxOlder = ptxEntry && cubinEntry && ptxEntry.architecture < cubinEntry.architecture;
  return { ptx, cubin, isPtxOlder, architecture: (isPtxOlder ? ptxEntry : bestOf(entries))?.architecture };
}
