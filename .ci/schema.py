"""Rewrites docs/speed-stats.schema.json, the config's JSON Schema for editors, from the config's model."""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from bot.config.schema import Config
from bot.model.fields import Model
from bot.workloads.table import KINDS


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and its editors know draft 7 best."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        made = super().tuple_schema(schema)
        made["items"] = made.pop("prefixItems")
        return made

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _schema_of(model: type[Model]) -> dict[str, Any]:
    return model.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_ForToml)


def config_schema() -> dict[str, Any]:
    schema = _schema_of(Config)
    definitions = schema.pop("$defs")
    case = definitions["Case"]
    workloads = {
        kind.params: {"pattern": kind.pattern} if kind.pattern else {"enum": [*kind.names]} for kind in KINDS
    }
    case["properties"]["workload"]["anyOf"] = list(workloads.values())
    case["allOf"] = []
    for model, names in workloads.items():
        params = _schema_of(model)
        then = {"properties": {"params": params}} | ({"required": ["params"]} if "required" in params else {})
        # A matrix may give the parameters that are required.
        plain = {"properties": {"workload": names}, "required": ["workload"], "not": {"required": ["matrix"]}}
        case["allOf"].append({"if": plain, "then": then})
    draft = {"$schema": "http://json-schema.org/draft-07/schema#"}
    return draft | schema | {"title": "speed-stats.toml", "definitions": definitions}


if __name__ == "__main__":
    file = Path(__file__).resolve().parents[1] / "docs/speed-stats.schema.json"
    file.write_text(json.dumps(config_schema(), indent=2) + "\n")
