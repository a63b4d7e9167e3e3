import type { Plan } from "../../core/plan/reader.js";
import {
  Arena,
  type Block,
  checkComputedBytes,
  type Command,
  type Executor,
  expectedBytes,
  type Finding,
  GraphBlock,
  Pages,
  type ReadValue,
  type Region,
  type Rope,
  Simulator,
  type Warning,
} from "../../core/simulator/index.js";
import { count, quote } from "../../core/support/index.js";
import { sha256Of } from "../sha256.js";
import { AddressCheck } from "./addresses.js";
import type { Divergence } from "./divergence.js";
import { DriverGuard, lastWait } from "./guard.js";
import { type Answer, PIECE_BYTES, type Question, type Witness } from "./witness.js";

/** One wrong byte spreads, so only the first few divergences are informative. */
const MAX_DIVERGENCES = 100;

export interface ByteCounts {
  comparedBytes: number;
  /** Bytes that could not be compared: undefined, unknown, or read after a race or a driver error. */
  skippedBytes: number;
}

/** The result of comparing the simulator with a GPU. The counts cover each `read`, and all memory live at the end. */
export interface Comparison extends Readonly<ByteCounts> {
  readonly agree: boolean;
  readonly divergences: readonly Divergence[];
  /** The part of the counts that comes from `read` ops. */
  readonly reads: Readonly<ByteCounts>;
  readonly checkedAddresses: number;
  readonly findings: readonly Finding[];
  readonly warnings: readonly Warning[];
}

/** Bytes to compare, and how to name them in a divergence. */
interface Subject {
  readonly of: Question["of"];
  readonly region: Region;
  readonly contents: Rope;
  readonly read?: Command<"read">;
  readonly buffer: string;
  /** Where the region starts in the buffer. */
  readonly start: number;
  readonly line: number;
}

const hexByte = (value: number): string => `0x${value.toString(16).padStart(2, "0")}`;

function differenceIn(subject: Subject, offset: number, wanted: Buffer, answer?: Answer): Divergence | undefined {
  const { buffer, line, start, contents } = subject;
  const when = typeof subject.of === "string" ? "at the end of the plan, " : "";
  if (answer instanceof Uint8Array) {
    if (wanted.equals(answer)) return undefined;
    const index = wanted.findIndex((byte, at) => byte !== answer[at]);
    const [expected, actual, originLine] = [wanted[index], answer[index], contents.originLine(offset + index)];
    const message =
      `${when}byte ${start + offset + index} of ${quote(buffer)} is ${hexByte(actual)} on the GPU, ` +
      `and ${hexByte(expected)} (from line ${originLine}) in the simulator`;
    return { kind: "bytes", line, message, buffer, offset: start + offset + index, expected, actual, originLine };
  }
  if (answer?.digest === sha256Of(wanted)) return undefined;
  const block = `the ${count(wanted.length, "byte")} of ${quote(buffer)} from byte ${start + offset} on`;
  const message = answer ? `${when}${block} had another digest on the GPU` : `the recording lacks ${block}`;
  return { kind: answer ? "bytes" : "unrecorded", line, message, buffer, offset: start + offset };
}

/** The simulator's executor during a comparison. It passes commands to the witness, and checks its answers. */
class Referee implements Executor {
  readonly divergences: Divergence[] = [];
  readonly reads: ByteCounts = { comparedBytes: 0, skippedBytes: 0 };
  readonly atEnd: ByteCounts = { comparedBytes: 0, skippedBytes: 0 };
  readonly addresses = new AddressCheck();
  checkedAddresses = 0;

  constructor(
    private readonly witness: Witness,
    private readonly guard: DriverGuard,
  ) {}

  execute(command: Command): ReadValue | void {
    const { guard, witness, addresses } = this;
    if (command.kind === "read") return this.read(command);
    addresses.removeEnded(command);
    guard.attempt(() => {
      witness.executor.execute(command);
      if (command.kind === "alloc" || command.kind === "arena" || command.kind === "addresses")
        this.checkAddress(command.subject);
      if (command.kind === "launch" && !command.capture) this.note(addresses.addOutputs(command));
    });
  }

  compareLiveMemory({ state }: Simulator): void {
    this.execute(lastWait(this.guard.line));
    for (const region of state.liveBlocks()) {
      if (region instanceof Arena || region instanceof Pages) continue;
      const { name, created, contents, memory } = region;
      const line = contents.lastWriteLine || created.line;
      // A graph's output may have lost its name to another buffer.
      const of = region instanceof GraphBlock ? `${name}, allocation ${memory.id}` : name;
      if (state.raced) this.atEnd.skippedBytes += region.bytes;
      else this.compare({ of, region, contents: region.load(), buffer: name, start: 0, line }, this.atEnd);
    }
  }

  private checkAddress(block: Block): void {
    if (block.bytes === 0) return;
    const { line, ops } = this.guard;
    const address = this.witness.addressOf(block.memory, ops);
    if (address === undefined)
      return this.note({ kind: "unrecorded", line, message: `the recording lacks ${quote(block.name)}` });
    this.checkedAddresses++;
    this.note(this.addresses.add(block, address));
  }

  private read(command: Command<"read">): ReadValue {
    const { guard, witness } = this;
    const { op, subject: region } = command;
    const place = { buffer: op.from, start: op.offset ?? 0, line: guard.line };
    const subject = { of: guard.ops, region, contents: expectedBytes(command), read: command, ...place };
    const comparedBytes = this.compare(subject, this.reads);
    // With no byte to fetch, a read of device memory still waits for its stream.
    if (comparedBytes === 0) guard.attempt(() => witness.executor.execute(command));
    return {};
  }

  /** Notes the first known byte that differs, and returns how many bytes were compared. */
  private compare(subject: Subject, counts: ByteCounts): number {
    const { of, region, contents, read } = subject;
    let comparedBytes = 0;
    let difference: Divergence | undefined;
    this.guard.attempt(() => {
      for (const span of contents.spans()) {
        if (span.state !== "known") continue;
        checkComputedBytes(comparedBytes + span.bytes, "The bytes to compare");
        const chunk = Buffer.allocUnsafe(Math.min(span.bytes, PIECE_BYTES));
        for (let offset = span.offset, end = offset + span.bytes; offset < end; offset += PIECE_BYTES) {
          const wanted = chunk.subarray(0, end - offset);
          // Ask the witness first: time spent computing the expected bytes would let late GPU work catch up.
          const answer = this.witness.look({ of, offset, bytes: wanted.length }, region, read);
          contents.copyTo(wanted, offset);
          difference ??= differenceIn(subject, offset, wanted, answer);
          if (answer) comparedBytes += wanted.length;
        }
      }
    });
    this.note(difference);
    counts.comparedBytes += comparedBytes;
    counts.skippedBytes += region.bytes - comparedBytes;
    return comparedBytes;
  }

  private note(divergence: Divergence | undefined): void {
    if (divergence && this.divergences.length < MAX_DIVERGENCES) this.divergences.push(divergence);
  }
}

/** Runs a plan on the simulator beside a witness. Bad input throws an `InputError`. */
export function compareWith(witness: Witness, { header, steps }: Plan, guard = new DriverGuard()): Comparison {
  const referee = new Referee(witness, guard);
  const simulator = new Simulator({ ...header, executor: referee });
  try {
    for (const { op, line } of steps) {
      guard.line = line;
      guard.ops++;
      simulator.apply(op, line);
    }
    const findings = simulator.finish();
    referee.compareLiveMemory(simulator);
    const { reads, atEnd, checkedAddresses } = referee;
    const divergences = guard.failure ? [...referee.divergences, guard.failure] : referee.divergences;
    return {
      agree: divergences.length === 0,
      comparedBytes: reads.comparedBytes + atEnd.comparedBytes,
      skippedBytes: reads.skippedBytes + atEnd.skippedBytes,
      divergences,
      reads,
      checkedAddresses,
      findings,
      warnings: simulator.state.warnings,
    };
  } finally {
    simulator.dispose();
    referee.addresses.dispose();
  }
}
