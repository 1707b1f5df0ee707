"""The cases to measure: the config's, or else the built-in ones."""

from bot.config.benchmarks import collected_in, with_tests
from bot.config.schema import Case, Config
from bot.model.fields import Device
from bot.model.results import Results

_PIXELS = {"cuda": 224, "cpu": 40}


def suite_of(config: Config, device: Device) -> list[Case]:
    return config.cases or builtin_suite(device)


def expected_cases(config: Config, device: Device, sources: list[Results]) -> list[Case]:
    """The cases that these results must hold. A release that wrote no version knew only the classic ones."""
    if any(results.version for results in sources):
        return suite_of(with_tests(config, collected_in(sources)), device)
    return config.cases or classic_suite(device)


def suite_size(config: Config, measured: list[str]) -> int:
    """How many cases share the chance of a false alarm: the whole suite, even for one shard."""
    # A GPU has every case that a CPU has.
    suite = {case.name for case in suite_of(config, "cuda")}
    return len(suite.union(measured) if suite.intersection(measured) else measured)


def builtin_suite(device: Device) -> list[Case]:
    """The classic cases, and one for each other use of OneFlow. A CPU gets less work under the same names."""
    gpu, pixels = device == "cuda", _PIXELS[device]

    def classifier(name: str, batch: int, optional: bool = False, **mode: bool) -> Case:
        params = {"input_shape": [batch, 3, pixels, pixels], **mode}
        return Case(name=name, workload=name.partition("-")[0], params=params, optional=optional)

    return [
        *classic_suite(device),
        classifier("resnet50-eval-b1", 1, backward=False),
        *([classifier("resnet50-amp-b16", 16, amp=True)] if gpu else []),
        Case(name="transformer", workload="transformer", params={"scale": 8 if gpu else 1}),
        Case(name="tiny-ops", workload="tiny_ops"),
        Case(name="checkpoint", workload="checkpoint", params={"scale": 16 if gpu else 1}),
        # Last, as OneFlow keeps a graph's memory. PyTorch, as head, may have nothing to compile with.
        classifier("resnet18-graph", 16 if gpu else 1, optional=True, graph=True),
    ]


def classic_suite(device: Device) -> list[Case]:
    """The 13 cases of OneFlow's earlier bot."""
    pixels = _PIXELS[device]

    def resnet(prefix: str, world_size: int) -> list[Case]:
        return [
            Case(
                name=f"{prefix}-b{batch}",
                workload="resnet50",
                params={"input_shape": [batch, 3, pixels, pixels], "world_size": world_size},
                optional=world_size > 1,
            )
            for batch in (16, 8, 4, 2, 1)
        ]

    loaders = [
        Case(name=f"swin-w{workers}", workload="swin_dataloader", params={"num_workers": workers})
        for workers in (1, 4, 8)
    ]
    return [*resnet("resnet50", 1), *loaders, *resnet("resnet50-ddp", 2)]
