"""The built-in workloads' parameters. The code that runs them is in `bot.worker`."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, StrictBool

from bot.schema import Model

Count = Annotated[int, Field(strict=True, ge=1)]


class Params(Model):
    uses_gpu: ClassVar[bool]


class ResNet50(Params):
    uses_gpu = True

    input_shape: tuple[Count, Literal[3], Count, Count]
    world_size: Count = 1
    backward: StrictBool = True


class SwinDataloader(Params):
    uses_gpu = False

    batch_size: Count = 32
    num_workers: Annotated[int, Field(strict=True, ge=0)] = 1


WORKLOADS: dict[str, type[Params]] = {"resnet50": ResNet50, "swin_dataloader": SwinDataloader}
