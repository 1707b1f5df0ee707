"""A key for each metric: the gate's, which has a default, and a case's own, which may replace it."""

from typing import TYPE_CHECKING

from pydantic import Field, create_model

from bot.metrics.table import METRICS
from bot.model.fields import Model

if TYPE_CHECKING:
    Tolerances = Model
    OwnTolerances = Model
else:
    Tolerances = create_model(
        "Tolerances",
        __base__=Model,
        **{
            each.key: (
                each.tolerance_type,
                Field(each.default, validate_default=True, description=each.description),
            )
            for each in METRICS
        },
    )
    OwnTolerances = create_model(
        "OwnTolerances",
        __base__=Model,
        **{
            each.key: (
                each.tolerance_type | None,
                Field(None, description=f"Instead of the gate's {each.key}."),
            )
            for each in METRICS
        },
    )
