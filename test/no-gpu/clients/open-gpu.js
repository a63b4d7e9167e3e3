// Round trips through memtwin's own Device API. It prints what came back.
import { countGpus, openGpu } from "memtwin/native";

const device = openGpu({ ordinal: countGpus() - 1 });
const values = { ordinal: device.ordinal };
for (const kind of ["device", "managed", "async"]) {
  const buffer = device.from("i32", [1, 2, 3, 4], { kind });
  buffer.view(1, 2).fill(-7);
  const copy = buffer.clone();
  values[kind] = [...copy.download()];
  for (const each of [buffer, copy]) each.free();
}

const [staging, target] = [device.pinned("f32", 2), device.zeros("f32", 2)];
const graph = device.capture(() => target.copyFrom(staging));
values.replays = [];
for (const value of [1.5, 2.5]) {
  staging.upload([value, -value]);
  graph.launch();
  values.replays.push(...(await target.downloadAsync()));
}
for (const each of [graph, staging, target]) each.free();
console.log(JSON.stringify({ ...values, leaks: device.close() }));
