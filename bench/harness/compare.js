/**
 * @typedef {object} Contender
 * @property {string} name
 * @property {() => unknown} [prepare] Runs before each run, untimed. `run` gets its result.
 * @property {(prepared: any) => unknown} run The timed work. It may be async.
 * @property {(result: any) => unknown} check Throws, or gives false, if the result is wrong. Untimed.
 * @property {(result: any) => number} [seconds] For work that times itself, such as another program.
 * @property {(result: any) => string} [note] Printed beside the time, from the last run.
 * @property {number} [operations] Overrides the comparison's.
 * @property {boolean} [isBaseline] For a peer: report how many times its time the subject takes, in place of how many
 *   times as fast the subject is.
 */

/** The median, and the lowest and highest values. */
export function summarise(samples) {
  const sorted = samples.toSorted((one, other) => one - other);
  const middle = (sorted.length - 1) / 2;
  return { median: (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2, low: sorted[0], high: sorted.at(-1) };
}

const figure = (value) => String(Number(value.toPrecision(3)));

function formatSpread({ median, low, high }, scale, unit) {
  return `${figure(median * scale)}${unit} (${figure(low * scale)} to ${figure(high * scale)})`;
}

function formatSeconds(summary) {
  const power = Math.min(3, Math.max(0, Math.ceil(-Math.log10(summary.median) / 3)));
  return formatSpread(summary, 1000 ** power, [" s", " ms", " µs", " ns"][power]);
}

/** The ratio is taken round by round, so that a slow moment of the machine falls on both sides of it. */
function formatRatio(subjectSeconds, peerSeconds, isBaseline) {
  const ratio = summarise(
    subjectSeconds.map((own, round) => (isBaseline ? own / peerSeconds[round] : peerSeconds[round] / own)),
  );
  return isBaseline ? `takes ${formatSpread(ratio, 1, "×")} the time` : `is ${formatSpread(ratio, 1, "×")} as fast`;
}

async function runOnce(contender) {
  const prepared = await contender.prepare?.();
  // One contender must not pay for another's garbage.
  globalThis.gc?.();
  const start = performance.now();
  const result = await contender.run(prepared);
  const seconds = (performance.now() - start) / 1000;
  if ((await contender.check(result)) === false) throw new Error(`${contender.name} gave a wrong result.`);
  return { seconds: contender.seconds?.(result) ?? seconds, note: contender.note?.(result) };
}

/**
 * Times the subject and its peers in turns, checks every result, and prints each median with its range.
 * With `operations`, times are for one of them. It gives each contender's seconds, the subject's first.
 *
 * @param {{work: string, subject: Contender, peers?: Contender[], operations?: number, rounds?: number, warmUps?: number}} comparison
 */
export async function compare({ work, subject, peers = [], operations = 1, rounds = 9, warmUps = 1 }) {
  const entries = [subject, ...peers].map((contender) => ({ contender, seconds: [] }));
  for (let round = -warmUps; round < rounds; round++) {
    // Going first can help or hurt, so the order alternates.
    for (const entry of round % 2 === 0 ? entries : entries.toReversed()) {
      const { seconds, note } = await runOnce(entry.contender);
      if (round >= 0) entry.seconds.push(seconds / (entry.contender.operations ?? operations));
      entry.note = note;
    }
  }

  console.log(`\n${work} [median and range of ${rounds} runs]`);
  const width = Math.max(...entries.map(({ contender }) => contender.name.length));
  for (const { contender, seconds, note } of entries) {
    const ratio =
      contender !== subject && `${subject.name} ${formatRatio(entries[0].seconds, seconds, contender.isBaseline)}`;
    const columns = [contender.name.padEnd(width), formatSeconds(summarise(seconds)).padEnd(24), note, ratio];
    console.log(`  ${columns.filter(Boolean).join("  ").trimEnd()}`);
  }
  return entries.map(({ seconds }) => summarise(seconds));
}

/** Says that a comparison cannot run here, and why. */
export function skip(work, reason) {
  console.log(`\n${work}\n  not measured: ${reason}`);
}
