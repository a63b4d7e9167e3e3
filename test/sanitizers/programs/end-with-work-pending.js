// Ends a thread in the way that argv names, with memory live, work queued, a wait under way and a capture open.
import { once } from "node:events";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { addon, liveObjects, prepareTransfers, standIn, useEverything } from "./workload.js";

const [thread, ending] = isMainThread ? process.argv.slice(2) : workerData;

async function workThenEnd() {
  const { other, idle } = await useEverything();
  const transfer = prepareTransfers(other, idle);
  transfer();
  addon.fill(idle, addon.allocate(idle, "registered", 64), 0, 64, 1, 1);
  if (ending !== "failed-clean-up") void addon.whenStreamDone(idle);
  parentPort?.postMessage("working");
  if (ending === "exit") process.exit(0);
  if (ending === "throw") throw new Error("Thrown on purpose.");
  if (ending === "failed-clean-up") standIn.set({ fail: { nth: workerData[2] } });
  while (ending === "terminate" || ending === "main-exits") transfer();
}

async function superviseWorker(nth) {
  const worker = new Worker(new URL(import.meta.url), { workerData: [thread, ending, nth] });
  const exited = new Promise((resolve) => worker.on("exit", resolve));
  worker.on("error", (error) => error.message === "Thrown on purpose." || console.error(error));
  await once(worker, "message").catch(() => {});
  if (ending === "main-exits") process.exit(0);
  if (ending === "terminate") void worker.terminate();
  await exited;
  if (liveObjects().length > 0) console.error(`Still live after round ${nth}:`, liveObjects());
}

if (thread === "main" || !isMainThread) {
  await workThenEnd();
} else {
  // Repeated, since termination strikes at a different place each time. With "failed-clean-up", each call of the
  // clean-up fails in turn.
  const goesOn = (rounds) => (ending === "failed-clean-up" ? !standIn.status().failurePending : rounds < 5);
  let rounds = 0;
  while (goesOn(rounds)) await superviseWorker(++rounds);
  console.log(rounds);
}
