import { describeOp } from "../plan/describe.js";
import { draftOf, type Op, specOf, streamOf } from "../plan/op-table.js";
import type {
  Block,
  Command,
  Listener,
  RecordedEvent,
  Report,
  Step,
  Stream,
  StreamTimeline,
} from "../simulator/index.js";
import { quote } from "../support/index.js";
import { HeapRecorder } from "./heaps.js";
import { raceLinks } from "./race-links.js";
import type { Timeline, TimelineLane, TimelineLink, TimelineStep } from "./timeline.js";

const draftLane = (name: string): string => `draft ${quote(name)}`;

/** A `call` with a verdict only carries what a recorder concluded. It is no work of any stream. */
const isAlwaysQueued = (op: Op): boolean =>
  specOf(op.op).queued === "always" && !(op.op === "call" && op.verdict !== undefined);

/** Notes what the simulator does, by step. An arrow starts at the last step of the work that is waited for. */
export class TimelineRecorder implements Listener {
  private readonly steps: TimelineStep[] = [];
  private readonly lanes = new Map<string, TimelineLane>();
  private readonly links: TimelineLink[] = [];
  private readonly lastSteps = new Map<StreamTimeline | Step, number>();
  /** The streams with a step that has no arrow to the host yet. */
  private readonly unwaited = new Set<StreamTimeline>();
  private readonly heaps = new HeapRecorder();

  /** The index of the step that is being applied. */
  private get step(): number {
    return this.steps.length;
  }

  queued(timeline: StreamTimeline): void {
    this.lastSteps.set(timeline, this.step);
    this.unwaited.add(timeline);
  }

  waitsByLegacyRule(earlier: StreamTimeline): void {
    this.link("legacy", earlier);
  }

  hostWaitsFor(timeline: StreamTimeline): void {
    if (this.unwaited.delete(timeline)) this.link("sync", timeline);
  }

  leaseEnded(lease: Block): void {
    this.heaps.end(lease, this.step);
  }

  applied({ op, line }: Step, command: Command | undefined): void {
    if (command) this.note(command);
    // A skipped op has no command. If it is of a kind that is always queued, its own fields still name its stream.
    const draft = draftOf(op);
    const named = command?.stream?.name ?? (isAlwaysQueued(op) ? streamOf(op) : undefined);
    const stream = draft === undefined ? named : draftLane(draft);
    if (stream !== undefined && !this.lanes.has(stream)) this.addLane(stream, draft, command?.stream);
    const state = !command ? "skipped" : command.capture ? "captured" : "ran";
    this.steps.push({ line, op: op.op, text: describeOp(op), site: op.site, thread: op.thread, stream, state });
  }

  timeline(report: Report): Timeline {
    const { steps } = this;
    const builtIn = ["main", "legacy"].filter((name) => this.lanes.has(name));
    const streams = [...new Set([...builtIn, ...this.lanes.keys()])];
    return {
      report,
      streams,
      lanes: streams.map((key) => this.lanes.get(key)!),
      steps,
      links: [...this.links, ...raceLinks(report.findings, steps)],
      arenas: this.heaps.all(steps.length),
    };
  }

  private note(command: Command): void {
    const { signals, waits, hostWaits } = command;
    const isNamed = signals || command.after || command.kind === "launch";
    if (isNamed) this.lastSteps.set(command.step, this.step);
    if (waits) this.linkRecord("wait", waits);
    for (const { step } of command.after ?? []) this.link("wait", step);
    if (command.kind === "launch" && !command.capture)
      for (const each of command.subject.awaited) this.linkRecord("wait", each);
    if (hostWaits === "everything") for (const timeline of this.unwaited) this.hostWaitsFor(timeline);
    else if (hostWaits && "recorded" in hostWaits) this.linkRecord("sync", hostWaits);
    if (command.kind === "stream") this.addLane(command.subject.name, undefined, command.subject);
    this.heaps.note(command, this.step);
  }

  private addLane(key: string, draft: string | undefined, stream: Stream | undefined): void {
    const gpu = stream?.context.gpu.ordinal ?? 0;
    this.lanes.set(key, { kind: draft === undefined ? "stream" : "draft", name: draft ?? key, gpu });
  }

  /** An event that is not recorded yet has no arrow. */
  private linkRecord(kind: TimelineLink["kind"], { recorded, moment, captured }: RecordedEvent): void {
    if (moment ?? captured) this.link(kind, recorded.launch ?? recorded);
  }

  private link(kind: TimelineLink["kind"], from: StreamTimeline | Step): void {
    this.links.push({ kind, from: this.lastSteps.get(from)!, to: this.step });
  }
}
