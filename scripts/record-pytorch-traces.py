"""Records allocator workloads on a GPU, each with PyTorch's own counters, for test/fixtures/pytorch.

    python scripts/record-pytorch-traces.py FOLDER [NAME ...]

Each runs in a process of its own, since PyTorch reads its settings once.
"""
import gc
import gzip
import json
import os
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

MIB = 2**20
EXPANDABLE = "expandable_segments:True"


def tensor(size):
    return torch.empty(size, dtype=torch.uint8, device="cuda")


def churn(streams=1, empties=False, steps=1500, most_live=70):
    """Random sizes and lifetimes. With several streams, some frees have to wait for another."""
    rng = random.Random(7)
    lanes = [torch.cuda.current_stream()] + [torch.cuda.Stream() for _ in range(streams - 1)]
    live = []
    for step in range(steps):
        while len(live) > rng.randrange(most_live // 2, most_live) or (live and rng.random() < 0.2):
            live.pop(rng.randrange(len(live)))
        try:
            with torch.cuda.stream(rng.choice(lanes)):
                live.append(tensor(int(2 ** rng.uniform(rng.choice([4, 19, 22]), 27))))
        except torch.OutOfMemoryError:
            del live[::3]
            continue
        if streams > 1 and rng.random() < 0.3:
            with torch.cuda.stream(rng.choice(lanes)):
                torch.cuda._sleep(3_000_000)
                live[-1].record_stream(torch.cuda.current_stream())
        if empties and step % 170 == 169:
            torch.cuda.empty_cache()
    return live


def capture(rng, pool=None):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, pool=pool):
        live = []
        for _ in range(40):
            live.append(tensor(int(2 ** rng.uniform(8, 25.5))).zero_())
            if len(live) > 5:
                live.pop(rng.randrange(len(live)))
    graph.replay()
    return graph, live


def graphs(deletes=False):
    """Graphs with pools of their own and a shared one, between ordinary work."""
    rng = random.Random(11)
    tensor(MIB).zero_()
    kept = []
    for index in range(6):
        kept.append(capture(rng, kept[0][0].pool() if index == 1 else None))
        churn(steps=40)
        if deletes and index in (2, 4):
            del kept[-2:]
            gc.collect()
            torch.cuda.empty_cache()
    return kept


def mem_pool(**options: bool):
    pool = torch.cuda.MemPool(**options)
    outside = churn(steps=100)
    with torch.cuda.use_mem_pool(pool):
        inside = churn(steps=150)
    return pool, inside, outside, churn(steps=100)


def lending_pool():
    """A pool that is mostly idle while the default one is short of room."""
    pool = torch.cuda.MemPool(use_on_oom=True)
    with torch.cuda.use_mem_pool(pool):
        inside = churn(steps=150)[::4]
    return pool, inside, churn(steps=500)


def train():
    """A transformer encoder on batches of changing length."""
    rng = random.Random(3)
    layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 3).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(4):
        model(torch.randn(24, rng.randrange(100, 400), 512, device="cuda")).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    return model, optimizer


def too_large():
    live = churn(steps=200)
    try:
        tensor(2**40)
    except torch.OutOfMemoryError:
        pass
    return live, churn(steps=200, empties=True)


def device_full():
    return tensor(torch.cuda.mem_get_info()[0] - 1400 * MIB), churn(steps=700)


# name: (workload, settings, capacity in MiB, most events kept)
WORKLOADS = {
    "churn": (churn, "", None, None),
    "churn.expandable": (churn, EXPANDABLE, None, None),
    "churn.split32": (churn, "max_split_size_mb:32,max_non_split_rounding_mb:40", None, None),
    "churn.divisions": (churn, "roundup_power2_divisions:[4:8,32:2,>:4]", None, None),
    "churn.segment64": (churn, "large_segment_size_mb:64", None, None),
    "tight": (churn, "", 1400, None),
    "tight.expandable": (churn, EXPANDABLE, 1400, None),
    "tight.split32": (churn, "max_split_size_mb:32", 1400, None),
    "tight.collect": (churn, "garbage_collection_threshold:0.6", 1400, None),
    "roomy-collect": (churn, "garbage_collection_threshold:0.4", 4000, None),
    "lanes": (lambda: churn(3, True), "", None, None),
    "lanes-expandable": (lambda: churn(3, True), EXPANDABLE, None, None),
    "lanes-tight": (lambda: churn(3, True), "", 2000, None),
    "lanes-tight-expandable": (lambda: churn(3, True), EXPANDABLE, 1800, None),
    "lanes-tight-collect": (lambda: churn(3, True), "garbage_collection_threshold:0.7,max_split_size_mb:64", 2000, None),
    "lanes-late": (lambda: churn(3, True), "", None, 3001),
    "lanes-late-expandable": (lambda: churn(3, True), EXPANDABLE, None, 3001),
    "graph-pools": (graphs, "", None, None),
    "graph-pools.expandable": (graphs, EXPANDABLE, None, None),
    "graph-deleted": (lambda: graphs(True), "", None, None),
    "graph-deleted.expandable": (lambda: graphs(True), EXPANDABLE, None, None),
    "mem-pool": (mem_pool, "", None, None),
    "mem-pool-tight": (mem_pool, "", 1700, None),
    "mem-pool-no-split": (lambda: mem_pool(no_split=True), "", None, None),
    "mem-pool-lends": (lending_pool, "", 1800, None),
    "fraction": (churn, "per_process_memory_fraction:0.01", None, None),
    "fraction-collect": (churn, "garbage_collection_threshold:0.6,per_process_memory_fraction:0.015", None, None),
    "too-large": (too_large, "", None, None),
    "device-full": (device_full, "", None, None),
    "device-full-expandable": (device_full, EXPANDABLE, None, None),
    "encoder": (train, "", None, None),
    "encoder.expandable": (train, EXPANDABLE, None, None),
    "encoder.split128": (train, "max_split_size_mb:128", None, None),
}


def record(folder, name):
    workload, config, capacity, most_events = WORKLOADS[name]
    if capacity:
        total = torch.cuda.mem_get_info()[1]
        fraction = (capacity * MIB + 0.5) / total
        torch.cuda.set_per_process_memory_fraction(fraction)
        capacity = int(fraction * total)
    torch.cuda.memory._record_memory_history(stacks="python", max_entries=most_events or 10**7)
    kept = workload()
    snapshot, stats = torch.cuda.memory._snapshot(), torch.cuda.memory_stats()
    del kept
    # Where things are installed is no part of a fixture.
    blocks = [block for segment in snapshot["segments"] for block in [segment, *segment["blocks"]]]
    for holder in blocks + snapshot["device_traces"][0]:
        for frame in holder.get("frames", []):
            frame["filename"] = sys.intern(frame["filename"].split("-packages/")[-1].split("/scripts/")[-1].split("/lib/")[-1])
    with gzip.open(f"{folder}/{name}.pickle.gz", "wb") as file:
        pickle.dump(snapshot, file)
    counters = {
        "torch": torch.__version__,
        "gpu": torch.cuda.get_device_name(),
        "cardBytes": torch.cuda.mem_get_info()[1],
        "config": config,
        "capacity": capacity,
        "peakRequestedBytes": stats["requested_bytes.all.peak"],
        "peakAllocatedBytes": stats["allocated_bytes.all.peak"],
        "peakReservedBytes": stats["reserved_bytes.all.peak"],
        "allocations": stats["allocation.all.allocated"],
        "retries": stats["num_alloc_retries"],
        "ooms": stats["num_ooms"],
    }
    with open(f"{folder}/{name}.json", "w") as file:
        file.write(json.dumps(counters, indent=2) + "\n")


def record_apart(folder, name):
    env = {**os.environ, "PYTORCH_CUDA_ALLOC_CONF": WORKLOADS[name][1]}
    return subprocess.run([sys.executable, __file__, "--one", folder, name], env=env).returncode


if sys.argv[1] == "--one":
    import torch

    record(*sys.argv[2:])
else:
    folder, names = sys.argv[1], sys.argv[2:] or WORKLOADS
    greedy = [name for name in names if WORKLOADS[name][0] is device_full]
    with ThreadPoolExecutor(14) as threads:
        codes = list(threads.map(lambda name: record_apart(folder, name), [n for n in names if n not in greedy]))
    sys.exit(any(codes + [record_apart(folder, name) for name in greedy]))
