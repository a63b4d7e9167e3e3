"""Records the page's example trace on a GPU: a small transformer whose batches vary in length, until it runs out of memory.

    python scripts/record-page-example.py web/traces/example.pickle.gz 2304   # the limit, in MiB
"""
import gzip
import pickle
import random
import sys

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, WORDS, BATCH = 768, 12, 16000, 8


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.up = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.down = nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def attention(self, hidden: Tensor) -> Tensor:
        query, key, value = self.qkv(hidden).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        scores = (query @ key.mT).softmax(-1)
        return (scores @ value).transpose(1, 2).flatten(2)

    def feed_forward(self, hidden: Tensor) -> Tensor:
        return self.down(functional.gelu(self.up(hidden)))

    def forward(self, hidden: Tensor) -> Tensor:
        hidden = hidden + self.attention(hidden)
        return hidden + self.feed_forward(hidden)


def train() -> None:
    model = nn.Sequential(nn.Embedding(WORDS, WIDTH), Layer(), Layer(), nn.Linear(WIDTH, WORDS, bias=False)).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    lengths = random.Random(1)
    for step in range(30):
        tokens = torch.randint(WORDS, (BATCH, lengths.randrange(200, 300) + 25 * step), device="cuda")
        loss = functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def save(path: str) -> None:
    snapshot = torch.cuda.memory._snapshot()
    blocks = [block for segment in snapshot["segments"] for block in [segment, *segment["blocks"]]]
    for holder in blocks + snapshot["device_traces"][0]:
        for frame in holder.get("frames", []):
            # Where things are installed is no part of the example.
            name = frame["filename"]
            frame["filename"] = sys.intern("train.py" if name == __file__ else name.split("-packages/")[-1])
    with gzip.open(path, "wb") as file:
        pickle.dump(snapshot, file)


torch.cuda.set_per_process_memory_fraction(int(sys.argv[2]) * 2**20 / torch.cuda.mem_get_info()[1])
torch.cuda.memory._record_memory_history(stacks="python")
try:
    train()
except torch.OutOfMemoryError:
    save(sys.argv[1])
else:
    sys.exit("The run did not run out of memory. Give a lower limit.")
