"""Records training runs on a GPU, each with what is true of it: its peaks, steps, leak, and bytes of each category.

    python scripts/record-pytorch-training.py FOLDER RUN ...

A run is a model and its options, joined by dots, such as gpt2.batch4.amp.leak-loss. See MODELS and Options.
"""
import collections
import contextlib
import gzip
import json
import pickle
import random
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

Loss = Callable[[int, int], Tensor]


@dataclass
class Options:
    batch: int = 4
    steps: int = 4
    length: int = 256
    accumulate: int = 1
    late: int = 0  # The steps that come before recording starts.
    optimizer: str = "adamw"  # or sgd, fused, none
    stacks: str = "python"  # or all, none
    leak: str = ""  # loss, graph, output, odd; or bounded, which is no leak
    profile: str = ""  # plain, stacks, scheduled
    amp: bool = False
    checkpoint: bool = False
    zeros: bool = False
    frozen: bool = False
    varying: bool = False
    benchmark: bool = False

    @staticmethod
    def parse(words: list[str]) -> "Options":
        options = Options()
        for word in words:
            name, number, text = re.fullmatch(r"([a-z]+)(?:(\d+)|-(\w+))?", word).groups()
            setattr(options, name, int(number) if number else text or True)
        return options


def language_model(kind: str, options: Options) -> tuple[nn.Module, Loss]:
    import transformers

    sizes = dict(hidden_size=512, num_hidden_layers=4, num_attention_heads=8, vocab_size=16000, use_cache=False)
    if kind == "t5":
        config = transformers.T5Config(num_layers=2, vocab_size=16000, decoder_start_token_id=0)
        model = transformers.T5ForConditionalGeneration(config)
    elif kind == "bert":
        model = transformers.BertForMaskedLM(transformers.BertConfig(**sizes, intermediate_size=2048))
    else:
        extra = dict(intermediate_size=1376, num_key_value_heads=4) if kind == "llama" else {}
        model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(kind, **sizes, **extra))
    if options.checkpoint:
        model.gradient_checkpointing_enable({"use_reentrant": False})

    def loss(batch: int, length: int) -> Tensor:
        tokens = torch.randint(16000, (batch, length), device="cuda")
        return model(input_ids=tokens, labels=tokens).loss

    return model, loss


def classifier(model: nn.Module, *shape: int) -> tuple[nn.Module, Loss]:
    def loss(batch: int, _length: int) -> Tensor:
        scores = model(torch.randn(batch, *shape, device="cuda"))
        scores = getattr(scores, "logits", scores)
        return functional.cross_entropy(scores, torch.zeros(batch, dtype=torch.long, device="cuda"))

    return model, loss


def image_model(kind: str) -> tuple[nn.Module, Loss]:
    import transformers

    sizes = dict(hidden_size=384, num_hidden_layers=4, num_attention_heads=6) if kind == "vit" else {}
    config = transformers.AutoConfig.for_model(kind, num_labels=100, **sizes)
    return classifier(transformers.AutoModelForImageClassification.from_config(config), 3, 224, 224)


def perceptron() -> tuple[nn.Module, Loss]:
    layers = [layer for _ in range(4) for layer in (nn.Linear(2048, 2048), nn.GELU())]
    return classifier(nn.Sequential(*layers, nn.Flatten(), nn.Linear(2048 * 256, 10)), 256, 2048)


def recurrent() -> tuple[nn.Module, Loss]:
    model = nn.ModuleList([nn.Embedding(8000, 512), nn.LSTM(512, 1024, 2, batch_first=True), nn.Linear(1024, 8000)])

    def loss(batch: int, length: int) -> Tensor:
        tokens = torch.randint(8000, (batch, length), device="cuda")
        return functional.cross_entropy(model[2](model[1](model[0](tokens))[0]).flatten(0, 1), tokens.flatten())

    return model, loss


def contrastive() -> tuple[nn.Module, Loss]:
    """Its scores go with the square of the batch."""
    model = nn.Sequential(nn.Linear(1024, 2048), nn.ReLU(), nn.Linear(2048, 256))

    def loss(batch: int, _length: int) -> Tensor:
        one, other = (model(torch.randn(512 * batch, 1024, device="cuda")) for _ in range(2))
        return functional.cross_entropy(one @ other.T, torch.arange(512 * batch, device="cuda"))

    return model, loss


def regression(model: nn.Module, *shape: int) -> tuple[nn.Module, Loss]:
    return model, lambda batch, _length: model(torch.randn(batch, *shape, device="cuda")).square().mean()


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(self.stage(*each) for each in [(3, 64), (64, 128), (128, 256), (384, 128), (192, 64)])
        self.last = nn.Conv2d(64, 3, 1)

    @staticmethod
    def stage(inputs: int, outputs: int) -> nn.Module:
        first = [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]
        return nn.Sequential(*first, nn.Conv2d(outputs, outputs, 3, padding=1), nn.GroupNorm(8, outputs), nn.SiLU())

    def forward(self, image: Tensor) -> Tensor:
        levels = [self.stages[0](image)]
        for stage in self.stages[1:3]:
            levels.append(stage(functional.max_pool2d(levels[-1], 2)))
        result = levels.pop()
        for stage in self.stages[3:]:
            result = stage(torch.cat([functional.interpolate(result, scale_factor=2), levels.pop()], 1))
        return self.last(result)


def waveform() -> tuple[nn.Module, Loss]:
    """Its workspaces are larger than its tensors."""
    layers = [layer for inputs in (1, 256, 256, 256, 256) for layer in (nn.Conv1d(inputs, 256, 5, 2), nn.GELU())]
    return regression(nn.Sequential(*layers), 1, 64000)


MODELS: dict[str, Callable[[Options], tuple[nn.Module, Loss]]] = {
    **{kind: lambda options, kind=kind: language_model(kind, options) for kind in ("gpt2", "llama", "bert", "t5")},
    **{kind: lambda _, kind=kind: image_model(kind) for kind in ("resnet", "vit", "convnext", "mobilenet_v2")},
    "unet": lambda _: regression(UNet(), 3, 128, 128),
    "waveform": lambda _: waveform(),
    "mlp": lambda _: perceptron(),
    "lstm": lambda _: recurrent(),
    "contrastive": lambda _: contrastive(),
}


def storage_bytes(tensors: list[Tensor]) -> int:
    storages = [each.untyped_storage() for each in tensors if torch.is_tensor(each) and each.is_cuda]
    return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())


class Trainer:
    def __init__(self, kind: str, options: Options) -> None:
        self.options, self.lengths = options, random.Random(3)
        model, self.loss = MODELS[kind](options)
        self.parameters = list(model.cuda().train().parameters())
        for parameter in self.parameters[: len(self.parameters) // 2] if options.frozen else []:
            parameter.requires_grad = False
        trained = [parameter for parameter in self.parameters if parameter.requires_grad]
        self.optimizer = {
            "adamw": lambda: torch.optim.AdamW(trained),
            "fused": lambda: torch.optim.AdamW(trained, fused=True),
            "sgd": lambda: torch.optim.SGD(trained, lr=1e-3, momentum=0.9),
            "none": lambda: None,
        }[options.optimizer]()
        self.kept = collections.deque(maxlen=3 if options.leak == "bounded" else None)
        self.gradient_bytes = 0

    def remember(self, step: int, loss: Tensor) -> None:
        leak = self.options.leak
        if leak == "loss":
            self.kept.append(loss.detach())
        elif leak == "graph":
            self.kept.append(self.loss(1, 32))
        elif leak in ("output", "bounded") or (leak == "odd" and step % 2):
            self.kept.append(torch.zeros(3 * 2**20, dtype=torch.uint8, device="cuda"))

    def step(self, step: int) -> None:
        options = self.options
        for _ in range(options.accumulate):
            length = self.lengths.randrange(64, options.length) if options.varying else options.length
            with torch.autocast("cuda", torch.bfloat16, options.amp), torch.set_grad_enabled(bool(self.optimizer)):
                loss = self.loss(options.batch, length)
            if self.optimizer:
                loss.backward()
        self.remember(step, loss)
        if self.optimizer:
            self.gradient_bytes = storage_bytes([parameter.grad for parameter in self.parameters])
            self.optimizer.step()
            self.optimizer.zero_grad(set_to_none=not options.zeros)


def start_recording(stacks: str) -> None:
    if stacks == "none":
        torch.cuda.memory._record_memory_history(context=None, stacks="python")
    else:
        torch.cuda.memory._record_memory_history(stacks=stacks)


def short_path(path: str) -> str:
    """Where things are installed is no part of a fixture."""
    return sys.intern(path.split("-packages/")[-1].split("/scripts/")[-1].split("/lib/")[-1])


def record(folder: str, name: str) -> None:
    kind, *words = name.split(".")
    options = Options.parse(words)
    torch.backends.cudnn.benchmark = options.benchmark
    if not options.late:
        start_recording(options.stacks)
    trainer = Trainer(kind, options)
    for step in range(options.late):
        trainer.step(step)
    if options.late:
        torch.cuda.reset_peak_memory_stats()
        start_recording(options.stacks)
    schedule = torch.profiler.schedule(wait=0, warmup=0, active=99) if options.profile == "scheduled" else None
    profiler = torch.profiler.profile(profile_memory=True, with_stack=options.profile == "stacks", schedule=schedule)
    with profiler if options.profile else contextlib.nullcontext():
        for step in range(options.steps):
            if schedule and step:
                profiler.step()
            trainer.step(step)
    snapshot, stats = torch.cuda.memory._snapshot(), torch.cuda.memory_stats()
    if options.profile:
        profiler.export_chrome_trace(f"{folder}/{name}.trace.json.gz")
    blocks = [block for segment in snapshot["segments"] for block in [segment, *segment["blocks"]]]
    for holder in blocks + snapshot["device_traces"][0]:
        for frame in holder.get("frames", []):
            frame["filename"] = short_path(frame["filename"])
    with gzip.open(f"{folder}/{name}.pickle.gz", "wb") as file:
        pickle.dump(snapshot, file)
    state = trainer.optimizer.state.values() if trainer.optimizer else []
    truth = {
        "torch": torch.__version__,
        "gpu": torch.cuda.get_device_name(),
        "batch": options.batch,
        "steps": options.steps,
        "peakRequestedBytes": stats["requested_bytes.all.peak"],
        "peakAllocatedBytes": stats["allocated_bytes.all.peak"],
        "peakReservedBytes": stats["reserved_bytes.all.peak"],
        "parameterBytes": storage_bytes(trainer.parameters),
        "gradientBytes": trainer.gradient_bytes,
        "optimizerBytes": storage_bytes([value for values in state for value in values.values()]),
    }
    with open(f"{folder}/{name}.json", "w") as file:
        file.write(json.dumps(truth, indent=2) + "\n")


def record_apart(folder: str, name: str) -> int:
    return subprocess.run([sys.executable, __file__, "--one", folder, name]).returncode


if sys.argv[1] == "--one":
    record(*sys.argv[2:])
else:
    with ThreadPoolExecutor(14) as threads:
        sys.exit(any(list(threads.map(lambda name: record_apart(sys.argv[1], name), sys.argv[2:]))))
