import { aboutToUseHeap, count, LimitError } from "../../core/support/index.js";
import type { Annotation } from "../../pytorch/snapshot.js";

/** One of a snapshot's `external_annotations`. `device` is the one that was current on the thread that made it. */
export interface Mark {
  readonly name: string;
  readonly starts: boolean;
  readonly device: number;
  readonly time: number;
}

/** `start` and `end` are places in the list of marks. One that the file lacks lies just outside the list. */
interface Range {
  readonly name: string;
  readonly device: number;
  readonly start: number;
  end: number;
}

const ANNOTATION_BYTES = 64;
/** Bounds the number of marks multiplied by the number of devices, since each device has its own list. */
const MAX_PLACED_MARKS = 2 ** 26;

/** Pairs each end with the latest open start of its name. The ranges come in the order of their starts. */
function rangesOf(marks: readonly Mark[]): Range[] {
  const [begunEarlier, ranges]: Range[][] = [[], []];
  const open = new Map<string, Map<number, Range[]>>();
  marks.forEach(({ name, starts, device }, place) => {
    aboutToUseHeap(ANNOTATION_BYTES);
    const byDevice = open.get(name) ?? open.set(name, new Map()).get(name)!;
    if (starts) {
      const range = { name, device, start: place, end: marks.length };
      ranges.push(range);
      (byDevice.get(device) ?? byDevice.set(device, []).get(device)!).push(range);
      return;
    }
    // A program can change its device inside a range.
    const [startDevice] = byDevice.has(device) ? [device] : byDevice.keys();
    const range = byDevice.get(startDevice)?.pop();
    if (byDevice.get(startDevice)?.length === 0) byDevice.delete(startDevice);
    if (range) range.end = place;
    else begunEarlier.push({ name, device, start: -1, end: place });
  });
  return begunEarlier.reverse().concat(ranges);
}

/** How many events come before each mark. An event in the same microsecond as a mark counts as inside its range. */
function eventsBefore(marks: readonly Mark[], times: Float64Array): Int32Array {
  const counts = new Int32Array(marks.length);
  let event = 0;
  marks.forEach(({ starts, time }, place) => {
    while (event < times.length && !(starts ? times[event] >= time : times[event] > time)) event++;
    counts[place] = event;
  });
  return counts;
}

/** Gives a function that finds a device's annotations from the times of its events. */
export function annotator(recorded: readonly Mark[]): (device: number, times: Float64Array) => Annotation[] {
  const marks = [...recorded].sort((a, b) => a.time - b.time);
  const ranges = rangesOf(marks);
  let placedMarks = 0;
  return (device, times) => {
    if (marks.length === 0 || !times.some((time) => time > 0)) return [];
    if ((placedMarks += marks.length) > MAX_PLACED_MARKS)
      throw new LimitError(`The file is over the limit of ${count(MAX_PLACED_MARKS / 2, "annotation")}.`);
    const before = eventsBefore(marks, times);
    // A range applies to every device, except to those that have a range of their own with the same name.
    const ownNames = new Set(ranges.filter((range) => range.device === device).map(({ name }) => name));
    const applies = (range: Range): boolean => range.device === device || !ownNames.has(range.name);
    // PyTorch's ring buffers drop old events long before old marks, so some ranges end before the first event.
    const endedEarlier = ({ end }: Range): boolean => marks[end]?.time < times[0];
    return ranges
      .filter((range) => applies(range) && !endedEarlier(range))
      .map(({ name, start, end }) => {
        aboutToUseHeap(ANNOTATION_BYTES);
        return { name, startEvent: before[start] ?? 0, endEvent: before[end] ?? times.length };
      });
  };
}
