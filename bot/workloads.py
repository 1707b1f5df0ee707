"""The workloads' names and parameters. The code that runs them is in `bot.worker`."""

import difflib
import re
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field, JsonValue, StrictBool

from bot.errors import InputError
from bot.schema import Model, Name

Count = Annotated[int, Field(strict=True, ge=1)]

LOADER = "swin_dataloader"
_FAMILIES = {
    "": "alexnet googlenet inception_v3 resnext50_32x4d resnext101_32x8d wide_resnet50_2 wide_resnet101_2",
    "densenet": "121 161 169 201",
    "efficientnet_b": "0 1 2 3 4 5 6 7",
    "mnasnet": "0_5 0_75 1_0 1_3",
    "mobilenet_v": "2 3_large 3_small",
    "regnet_x_": "400mf 800mf 1_6gf 3_2gf 8gf 16gf 32gf",
    "regnet_y_": "400mf 800mf 1_6gf 3_2gf 8gf 16gf 32gf 128gf",
    "resnet": "18 34 50 101 152",
    "shufflenet_v2_x": "0_5 1_0 1_5 2_0",
    "squeezenet1_": "0 1",
    "vgg": "11 11_bn 13 13_bn 16 16_bn 19 19_bn",
}
# The classifiers that both flowvision and torchvision have.
MODELS = [family + size for family, sizes in _FAMILIES.items() for size in sizes.split()]
_OWN = re.compile(r"(.+\.py):([^\W\d]\w*)")


class Params(Model):
    uses_gpu: ClassVar[bool] = True


class Classifier(Params):
    input_shape: tuple[Count, Literal[3], Count, Count]
    world_size: Count = 1
    backward: StrictBool = True


class SwinDataloader(Params):
    uses_gpu = False

    batch_size: Count = 32
    num_workers: Annotated[int, Field(strict=True, ge=0)] = 1


class Own(Params):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Name, JsonValue] = Field(init=False)

    world_size: Count = 1


def is_own(workload: str) -> bool:
    return bool(_OWN.fullmatch(workload))


def params_of(workload: str) -> type[Params]:
    if workload == LOADER:
        return SwinDataloader
    if workload in MODELS:
        return Classifier
    if is_own(workload):
        return Own
    guess = difflib.get_close_matches(workload, [LOADER, *MODELS], n=1)
    raise ValueError(
        f"there is no workload {workload!r}; {f'did you mean {guess[0]!r}? If not, ' if guess else ''}"
        f'name a model such as resnet50, {LOADER}, or your own function as "FILE.py:FUNCTION"'
    )


def locate(workload: str, config_folder: Path) -> tuple[Path, str]:
    """The file and the function of the user's own workload."""
    file, _, function = workload.rpartition(":")
    places = dict.fromkeys((config_folder / file).absolute() for config_folder in (config_folder, Path()))
    for place in places:
        if place.is_file():
            return place, function
    raise InputError(
        f"The workload {workload!r} has no file at {' or '.join(map(str, places))}. "
        "Give its path from the config's folder or from the current one."
    )
