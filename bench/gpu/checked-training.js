import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { CLI_PATH } from "../harness/command.js";
import { compare, skip, summarise } from "../harness/compare.js";
import { hasProgram } from "../harness/machine.js";

const WORK = "A training step of GPT-2 with 4 layers, on 4 × 256 tokens";
const PROGRAM = fileURLToPath(new URL("../../test/programs/python/transformers-faults.py", import.meta.url));
const END_MARK = "the program has ended";

/** Runs the training behind the words of a tool. It also times what the tool does once the program has ended. */
async function train(name, python, tool, env) {
  const training = ["sh", "-c", `"$@" && echo ${END_MARK}`, "sh", python, "-B", PROGRAM, "gpt2_training"];
  const [program, ...args] = [...tool, ...training];
  const start = performance.now();
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], env: { ...process.env, ...env } });
  let [output, complaints] = ["", ""];
  let programEnd;
  child.stderr.on("data", (text) => (complaints += text));
  child.stdout.on("data", (text) => {
    output += text;
    if (output.includes(END_MARK)) programEnd ??= performance.now();
  });
  const [status] = await once(child, "close");
  if (status !== 0) throw new Error(`${program} failed (${status}):\n${output}${complaints}`);
  const stepMs = Number(/(\S+) ms a step/.exec(output)[1]);
  const [whole, after] = [start, programEnd].map((since) => (performance.now() - since) / 1000);
  // A round takes minutes.
  console.error(
    `${name}: ${stepMs} ms a step, ${whole.toFixed(1)} s in all, ${after.toFixed(2)} s of them after its end`,
  );
  return {
    stepSeconds: stepMs / 1000,
    checksum: Number(/checksum (\S+)/.exec(output)[1]),
    secondsAfter: after,
  };
}

export async function measureCheckedTraining({ python, rounds }) {
  const findPackages = "import importlib.util as util; assert all(map(util.find_spec, ['torch', 'transformers']))";
  if (spawnSync(python, ["-c", findPackages]).status !== 0) return skip(WORK, `${python} lacks torch or transformers`);

  let firstChecksum;
  const contender = (name, { tool = [], env, ...rest }) => ({
    name,
    run: () => train(name, python, tool, env),
    // Atomic sums make any two runs differ a little.
    check: ({ checksum }) => Math.abs(checksum / (firstChecksum ??= checksum) - 1) < 0.01,
    seconds: ({ stepSeconds }) => stepSeconds,
    ...rest,
  });

  const secondsToCheck = [];
  const subject = contender("memtwin check", {
    tool: [process.execPath, CLI_PATH, "check", "--"],
    note({ secondsAfter }) {
      secondsToCheck.push(secondsAfter);
      return `then ${summarise(secondsToCheck).median.toFixed(2)} s to check the log`;
    },
  });
  const peers = [
    contender("alone", { isBaseline: true }),
    contender("TORCH_CUDA_SANITIZER=1", { env: { TORCH_CUDA_SANITIZER: "1" } }),
  ];
  if (hasProgram("compute-sanitizer")) {
    peers.push(contender("compute-sanitizer", { tool: ["compute-sanitizer", "--target-processes", "all"] }));
  } else skip(`${WORK}, under compute-sanitizer`, "it is not on the PATH");
  // Each run is a new process, which warms itself up.
  await compare({ work: WORK, subject, peers, rounds, warmUps: 0 });
}
