import type { FindingKind } from "memtwin";

export interface Example {
  readonly id: string;
  readonly title: string;
  readonly kind: FindingKind;
  readonly fault: string;
  readonly fix: string;
  /** Both plans in one, as a diff: a line with `-` is only in the faulty plan, and one with `+` only in the fixed. */
  readonly diff: string;
}

export type Variant = "fault" | "fix";

export function planOf(example: Example, variant: Variant): string {
  const lines = example.diff.split("\n").map((line) => line.trim());
  const kept = lines.filter((line) => line !== "" && !line.startsWith(variant === "fault" ? "+" : "-"));
  return ['{"memtwin":1}', ...kept.map((line) => line.replace(/^[+-] /, "")), ""].join("\n");
}

export const EXAMPLES: readonly Example[] = [
  {
    id: "pool-reuse",
    title: "A pool block is reused on another stream",
    kind: "race",
    fault: "A pool frees at once. The next lease gets the bytes of “batch” while a kernel may still be reading them.",
    fix: "The upload stream waits for the last use of those bytes before it writes them.",
    diff: `
      {"op":"stream","id":"upload"}
      {"op":"arena","id":"pool","bytes":16384,"kind":"device"}
      {"op":"reserve","arena":"pool","ids":["batch","out"],"bytes":[6144,4096]}
      {"op":"fill","to":"batch","value":1,"stream":"upload"}
      {"op":"record","event":"ready","stream":"upload"}
      {"op":"wait","event":"ready"}
      {"op":"kernel","reads":["batch"],"writes":["out"],"site":"model.ts:88"}
    + {"op":"record","event":"used"}
      {"op":"free","id":"batch"}
      {"op":"reserve","arena":"pool","ids":["next"],"bytes":[4096]}
    + {"op":"wait","event":"used","stream":"upload"}
      {"op":"fill","to":"next","value":2,"stream":"upload","site":"loader.ts:41"}
      {"op":"sync"}`,
  },
  {
    id: "recorded",
    title: "A PyTorch script, as memtwin check records it",
    kind: "race",
    fault: "Each op has its line of the script. A side stream reads a tensor that the default stream may be writing.",
    fix: "The script calls side.wait_stream(), which records an event and waits for it.",
    diff: `
      {"op":"alloc","id":"buffer 1","bytes":20971520,"kind":"device","context":"main","unknown":true,"mustFree":false,"site":"tensors.py:12"}
      {"op":"block","id":"tensor 1","of":"buffer 1","offset":0,"bytes":4194304,"lenient":true,"site":"tensors.py:12"}
      {"op":"call","name":"vectorized_elementwise_kernel<FillFunctor>","writes":["tensor 1"],"stream":"legacy","site":"tensors.py:12"}
      {"op":"sync","context":"main","site":"tensors.py:13"}
      {"op":"call","name":"vectorized_elementwise_kernel<MulFunctor>","writes":["tensor 1"],"stream":"legacy","site":"stream-faults.py:11"}
    + {"op":"record","event":"event 1","stream":"legacy","site":"stream-faults.py:13"}
    + {"op":"stream","id":"stream 1","blocking":false,"context":"main","site":"stream-faults.py:13"}
    + {"op":"wait","event":"event 1","stream":"stream 1","site":"stream-faults.py:13"}
    + {"op":"destroy","event":"event 1","site":"stream-faults.py:13"}
      {"op":"alloc","id":"buffer 2","bytes":20971520,"kind":"device","context":"main","unknown":true,"mustFree":false,"site":"stream-faults.py:15"}
      {"op":"block","id":"tensor 2","of":"buffer 2","offset":0,"bytes":4194304,"lenient":true,"site":"stream-faults.py:15"}
    - {"op":"stream","id":"stream 1","blocking":false,"context":"main","site":"stream-faults.py:15"}
      {"op":"call","name":"vectorized_elementwise_kernel<CUDAFunctorOnSelf_add>","reads":["tensor 1"],"writes":["tensor 2"],"stream":"stream 1","site":"stream-faults.py:15"}
      {"op":"sync","context":"main","site":"tensors.py:19"}`,
  },
  {
    id: "staging",
    title: "A staging buffer is refilled during its upload",
    kind: "race",
    fault: "A copy returns before it has read its source, so the second batch can overwrite the first on its way up.",
    fix: "The host waits for the copy's event before it writes the buffer again.",
    diff: `
      {"op":"alloc","id":"staging","bytes":4096,"kind":"pinned"}
      {"op":"alloc","id":"input","bytes":4096}
      {"op":"write","to":"staging","seed":1}
      {"op":"copy","from":"staging","to":"input","site":"loader.ts:38"}
      {"op":"record","event":"sent"}
    + {"op":"sync","event":"sent"}
      {"op":"write","to":"staging","seed":2,"site":"loader.ts:41"}
      {"op":"read","from":"input","bytes":8}`,
  },
  {
    id: "early-read",
    title: "A download is read before it has arrived",
    kind: "race",
    fault: "The host waits for “main”, but the copy is on “side”.",
    fix: "The host waits for the stream that does the copy.",
    diff: `
      {"op":"stream","id":"side"}
      {"op":"alloc","id":"logits","bytes":4096}
      {"op":"alloc","id":"result","bytes":4096,"kind":"pinned"}
      {"op":"kernel","writes":["logits"]}
      {"op":"record","event":"computed"}
      {"op":"wait","event":"computed","stream":"side"}
      {"op":"copy","from":"logits","to":"result","stream":"side"}
    - {"op":"sync","stream":"main"}
    + {"op":"sync","stream":"side"}
      {"op":"read","from":"result","bytes":8}`,
  },
  {
    id: "legacy",
    title: "The null stream does not wait for this stream",
    kind: "race",
    fault: "CUDA's null stream is ordered with blocking streams only, and “compute” is non-blocking.",
    fix: "A blocking stream is ordered both ways with the null stream.",
    diff: `
    - {"op":"stream","id":"compute"}
    + {"op":"stream","id":"compute","blocking":true}
      {"op":"alloc","id":"state","bytes":1024}
      {"op":"alloc","id":"next","bytes":1024}
      {"op":"fill","to":"state","value":0,"stream":"legacy"}
      {"op":"kernel","reads":["state"],"writes":["next"],"stream":"compute"}
      {"op":"sync"}`,
  },
  {
    id: "fragmented",
    title: "Small blocks split the arena",
    kind: "fragmented",
    fault: "Long-lived blocks lie between the temporary ones. 12 KiB are free in the end, but not in one piece.",
    fix: "The long-lived blocks are placed first, so the freed ones merge into one extent.",
    diff: `
      {"op":"arena","id":"heap","bytes":16384}
    + {"op":"reserve","arena":"heap","ids":["kv0","kv1"],"bytes":[2048,2048]}
      {"op":"reserve","arena":"heap","ids":["tmp0"],"bytes":[4096]}
    - {"op":"reserve","arena":"heap","ids":["kv0"],"bytes":[2048]}
      {"op":"reserve","arena":"heap","ids":["tmp1"],"bytes":[4096]}
    - {"op":"reserve","arena":"heap","ids":["kv1"],"bytes":[2048]}
      {"op":"free","id":"tmp0"}
      {"op":"free","id":"tmp1"}
      {"op":"reserve","arena":"heap","ids":["logits"],"bytes":[8192]}`,
  },
  {
    id: "stale-graph",
    title: "A workspace grows under a graph",
    kind: "stale-graph",
    fault: "A graph keeps the addresses that it captured. The new workspace has the old name, but is other memory.",
    fix: "The graph is captured again after the workspace has moved.",
    diff: `
      {"op":"alloc","id":"workspace","bytes":1024}
      {"op":"capture"}
      {"op":"kernel","writes":["workspace"]}
      {"op":"end-capture","graph":"decode"}
      {"op":"launch","graph":"decode"}
      {"op":"free","id":"workspace"}
      {"op":"alloc","id":"workspace","bytes":4096}
    + {"op":"capture"}
    + {"op":"kernel","writes":["workspace"]}
    + {"op":"end-capture","graph":"decode"}
      {"op":"launch","graph":"decode"}`,
  },
  {
    id: "graph-branches",
    title: "A graph's branches join too late",
    kind: "race",
    fault: "The two branches of the graph run side by side, and one clears what the other copies.",
    fix: "The branches join before the buffer is cleared.",
    diff: `
      {"op":"stream","id":"side"}
      {"op":"alloc","id":"grads","bytes":1024}
      {"op":"alloc","id":"bucket","bytes":1024}
      {"op":"capture"}
      {"op":"kernel","writes":["grads"]}
      {"op":"record","event":"fork"}
      {"op":"wait","event":"fork","stream":"side"}
      {"op":"copy","from":"grads","to":"bucket","stream":"side"}
      {"op":"record","event":"join","stream":"side"}
    + {"op":"wait","event":"join"}
      {"op":"fill","to":"grads","value":0}
    - {"op":"wait","event":"join"}
      {"op":"end-capture","graph":"step"}
      {"op":"launch","graph":"step"}`,
  },
  {
    id: "capture-alloc",
    title: "Memory is allocated during a capture",
    kind: "illegal-in-capture",
    fault: "An ordinary allocation is not allowed while a stream captures.",
    fix: "Stream-ordered memory becomes part of the graph, and is new at each launch.",
    diff: `
      {"op":"alloc","id":"out","bytes":512}
      {"op":"capture"}
    - {"op":"alloc","id":"scratch","bytes":512}
    + {"op":"alloc","id":"scratch","bytes":512,"kind":"async"}
      {"op":"fill","to":"scratch","value":7}
      {"op":"kernel","reads":["scratch"],"writes":["out"]}
      {"op":"free","id":"scratch"}
      {"op":"end-capture","graph":"step"}
      {"op":"launch","graph":"step"}`,
  },
  {
    id: "view",
    title: "A view outlives its lease",
    kind: "use-after-free",
    fault: "The view still points into the arena, at bytes that now belong to another request.",
    fix: "The view is read before its lease goes back.",
    diff: `
      {"op":"arena","id":"cache","bytes":8192}
      {"op":"reserve","arena":"cache","ids":["first"],"bytes":[4096]}
      {"op":"write","to":"first","seed":1}
      {"op":"view","id":"head","of":"first","bytes":8}
    + {"op":"read","from":"head"}
      {"op":"free","id":"first"}
      {"op":"reserve","arena":"cache","ids":["second"],"bytes":[2048]}
      {"op":"write","to":"second","seed":2}
    - {"op":"read","from":"head"}`,
  },
  {
    id: "memset",
    title: "A memset counts the wrong elements",
    kind: "out-of-bounds",
    fault: "1,024 half-precision values are cleared as if each had four bytes.",
    fix: "The fill is as wide as the elements.",
    diff: `
      {"op":"alloc","id":"halves","bytes":2048}
    - {"op":"fill","to":"halves","value":0,"width":4,"bytes":4096}
    + {"op":"fill","to":"halves","value":0,"width":2,"bytes":2048}`,
  },
  {
    id: "graph-pool",
    title: "A replay overwrites a tensor that took its scratch memory",
    kind: "stale-graph",
    fault: "“scratch” was freed in the capture, but every launch writes its bytes, and “logits” has them now.",
    fix: "“logits” lies outside the graph's pool.",
    diff: `
      {"op":"alloc","id":"segment","bytes":16384}
      {"op":"block","id":"state","of":"segment","offset":0,"bytes":4096}
      {"op":"capture"}
      {"op":"block","id":"scratch","of":"segment","offset":4096,"bytes":4096}
      {"op":"call","name":"project","writes":["scratch"],"site":"model.py:31"}
      {"op":"call","name":"reduce","reads":["scratch"],"writes":["state"]}
      {"op":"free","id":"scratch"}
      {"op":"end-capture","graph":"decode"}
    - {"op":"block","id":"logits","of":"segment","offset":4096,"bytes":4096}
    + {"op":"block","id":"logits","of":"segment","offset":8192,"bytes":4096}
      {"op":"fill","to":"logits","value":7}
      {"op":"launch","graph":"decode"}
      {"op":"read","from":"logits","bytes":8,"site":"sample.py:12"}`,
  },
  {
    id: "unmap",
    title: "Pages are unmapped under a running kernel",
    kind: "race",
    fault: "Unlike a free, an unmap waits for nothing.",
    fix: "The host waits for the kernel first.",
    diff: `
      {"op":"addresses","id":"cache","bytes":8388608}
      {"op":"pages","id":"first","bytes":2097152}
      {"op":"map","pages":"first","to":"cache"}
      {"op":"grant","to":"cache","bytes":2097152}
      {"op":"call","name":"append","writes":[{"of":"cache","bytes":4096}]}
    + {"op":"sync","stream":"main"}
      {"op":"unmap","from":"cache","bytes":2097152}`,
  },
  {
    id: "second-gpu",
    title: "The host waits for the wrong GPU",
    kind: "race",
    fault: "A device's sync covers that device alone, and the download is on the other.",
    fix: "The host waits for the second GPU.",
    diff: `
      {"op":"gpu","id":"second","legacy":"null"}
      {"op":"alloc","id":"shard","bytes":4096}
      {"op":"alloc","id":"copy","bytes":4096,"context":"second"}
      {"op":"alloc","id":"result","bytes":4096,"kind":"pinned"}
      {"op":"kernel","writes":["shard"]}
      {"op":"record","event":"ready"}
      {"op":"wait","event":"ready","stream":"null"}
      {"op":"copy","from":"shard","to":"copy","stream":"null"}
      {"op":"copy","from":"copy","to":"result","stream":"null"}
    - {"op":"sync","context":"main"}
    + {"op":"sync","context":"second"}
      {"op":"read","from":"result","bytes":8}`,
  },
  {
    id: "padding",
    title: "Padding is read but never written",
    kind: "uninitialized-read",
    fault: "The buffer is padded to 1,024 bytes, and the kernel reads all of it.",
    fix: "The buffer is zeroed first.",
    diff: `
      {"op":"alloc","id":"tokens","bytes":1024}
      {"op":"alloc","id":"sum","bytes":8}
    + {"op":"fill","to":"tokens","value":0}
      {"op":"write","to":"tokens","seed":1,"bytes":1000}
      {"op":"kernel","reads":["tokens"],"writes":["sum"]}
      {"op":"read","from":"sum"}`,
  },
  {
    id: "vector-load",
    title: "A packed tensor is off the vector boundary",
    kind: "misaligned",
    fault: "The weight follows a bias of 12 bytes, and its kernel loads 16 bytes at a time.",
    fix: "The arena places every tensor on 16 bytes.",
    diff: `
    - {"op":"arena","id":"flat","bytes":512,"kind":"device"}
    + {"op":"arena","id":"flat","bytes":512,"kind":"device","align":16}
      {"op":"reserve","arena":"flat","ids":["bias","weight"],"bytes":[12,256]}
      {"op":"write","to":"weight","seed":1}
      {"op":"kernel","reads":["weight"],"align":16}`,
  },
];
