// What --out saves: a plan for each process that made a call.
import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { formatLine } from "../../core/plan/format.js";
import { type Op, PLAN_VERSION, type PlanHeader } from "../../core/plan/op-table.js";
import { cannotWrite, PendingFile, statsOf } from "../files.js";
import { removerOf } from "./scratch.js";

const CHARACTERS_IN_BATCH = 2 ** 16;

/** NAME.jsonl.gz gives NAME.PID.jsonl.gz. A process that runs several programs in turn has a plan for each. */
export function planPathFor(out: string, processId: number, taken: readonly string[]): string | undefined {
  if (taken.length === 0) return out;
  // A pipe or a device has no siblings.
  if (statsOf(out)?.isFile() === false) return undefined;
  const [ending] = /(\.jsonl)?(\.gz)?$/.exec(basename(out))!;
  const name = out.slice(0, out.length - ending.length);
  for (let turn = 1; ; turn++) {
    const id = turn === 1 ? processId : `${processId}-${turn}`;
    const path = `${name}.${id}.jsonl${ending.endsWith(".gz") ? ".gz" : ""}`;
    if (!taken.includes(path)) return path;
  }
}

/** Takes a plan as it is made. A failure to write waits for `save`, so that it does not cost the findings. */
export class PlanWriter {
  private batch = "";
  private text: PendingFile | undefined;
  private failure: unknown;
  private readonly cleanUps: (() => void)[] = [];

  /**
   * Ops arrive synchronously, so zlib's stream cannot run meanwhile. A plan to be gzipped goes to `scratchPath` first.
   */
  constructor(
    readonly path: string,
    private readonly scratchPath: string,
  ) {}

  addHeader(header: PlanHeader): void {
    this.batch += formatLine({ memtwin: PLAN_VERSION, ...header });
  }

  addOp(op: Op): void {
    if ((this.batch += formatLine(op)).length >= CHARACTERS_IN_BATCH) this.flush();
  }

  async save(): Promise<void> {
    this.flush();
    if (this.failure) throw this.failure;
    try {
      this.text!.commit();
      if (this.isGzipped) await this.gzip();
    } catch (error) {
      throw cannotWrite(this.path, error);
    }
  }

  /** Removes all but a saved plan. */
  close(): void {
    for (const cleanUp of this.cleanUps) cleanUp();
  }

  private get isGzipped(): boolean {
    return this.path.endsWith(".gz");
  }

  private open(path: string): PendingFile {
    const file = new PendingFile(path);
    this.cleanUps.push(() => file.discard());
    if (file.temporary) this.cleanUps.push(removerOf(file.temporary));
    return file;
  }

  private flush(): void {
    const path = this.isGzipped ? this.scratchPath : this.path;
    try {
      if (!this.failure) (this.text ??= this.open(path)).write(this.batch);
    } catch (error) {
      this.failure = cannotWrite(path, error);
    }
    this.batch = "";
  }

  private async gzip(): Promise<void> {
    const packed = this.open(this.path);
    await pipeline(createReadStream(this.scratchPath), createGzip(), async (chunks: AsyncIterable<Buffer>) => {
      for await (const chunk of chunks) packed.write(chunk);
    });
    packed.commit();
  }
}
