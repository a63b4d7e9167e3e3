"""Programs that fragment PyTorch's cache. Each stops at its first OOM, and leaves a snapshot.

    python out-of-memory.py PROGRAM SNAPSHOT [fraction|device BYTES]

`fraction` limits the run to BYTES through PyTorch. `device` fills the card from outside it, until about BYTES are left.
"""
import ctypes
import random
import sys

import torch
from torch import nn


def encoder() -> None:
    """Training on batches whose lengths drift upward."""
    rng = random.Random(3)
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True), 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(10):
        model(torch.randn(32, 150 + 30 * step + rng.randrange(60), 512, device="cuda")).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()


def generation() -> None:
    """Requests of many lengths, whose caches grow by concatenation and whose results are kept."""
    rng = random.Random(5)
    project = nn.Linear(1024, 1024).cuda()
    results = []
    with torch.no_grad():
        for _ in range(12):
            caches = [torch.randn(16, rng.randrange(200, 1500), 1024, device="cuda") for _ in range(8)]
            for _ in range(4):
                caches = [torch.cat([cache, project(cache[:, -64:])], 1) for cache in caches]
            results.append(caches[0][:, -rng.randrange(40, 140) :].clone())


def pixels() -> None:
    """Training on images of changing size, with a sample of each step kept."""
    rng = random.Random(9)
    model = nn.Sequential(*[layer for _ in range(5) for layer in (nn.Linear(256, 256), nn.LayerNorm(256), nn.GELU())]).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
    samples = []
    for step in range(12):
        output = model(torch.randn(4, rng.randrange(64, 100 + 8 * step), rng.randrange(64, 160), 256, device="cuda"))
        samples.append(output[0, :20].detach().clone())
        output.square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()


def fill_device(left_bytes: int) -> None:
    pointer = ctypes.c_uint64()
    size = ctypes.c_size_t(torch.cuda.mem_get_info()[0] - left_bytes)
    assert ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2(ctypes.byref(pointer), size) == 0


def main(name: str, snapshot: str, limit: str = "", limit_bytes: str = "0") -> None:
    program = globals()[name]
    card_bytes = torch.cuda.mem_get_info()[1]
    if limit == "device":
        # Kernels take memory as they are first loaded, which must not come out of what is left.
        program()
        torch._C._cuda_clearCublasWorkspaces()
        torch.cuda.empty_cache()
        assert torch.cuda.memory_reserved() == 0
        fill_device(int(limit_bytes))
    elif limit == "fraction":
        torch.cuda.set_per_process_memory_fraction((int(limit_bytes) + 0.5) / card_bytes)
    torch.cuda.memory._record_memory_history(stacks="python")
    try:
        program()
    except torch.OutOfMemoryError:
        pass
    torch.cuda.memory._dump_snapshot(snapshot)
    print(card_bytes)


main(*sys.argv[1:])
