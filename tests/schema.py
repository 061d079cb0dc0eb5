"""Prints config/schema.json: the config's models, and the shorthands that they take."""

import json

from pydantic.json_schema import GenerateJsonSchema

from befund.study.config import Config


class AsTyped(GenerateJsonSchema):
    def list_schema(self, schema):
        """One entry needs no brackets."""
        listed = super().list_schema(schema)
        return {"anyOf": [listed, listed["items"]]}

    def model_schema(self, schema):
        """A section may be empty, unless it needs a key."""
        section = super().model_schema(schema)
        return section if "required" in section else section | {"type": ["object", "null"]}

    def field_title_should_be_set(self, schema):
        return False


def text():
    schema = Config.model_json_schema(schema_generator=AsTyped)
    written = json.dumps({"$schema": AsTyped.schema_dialect} | schema, indent=1)
    # Pydantic leaves the bounds of a number that has a validator under its own names.
    for bound, keyword in AsTyped.ValidationsMapping.numeric.items():
        written = written.replace(f'"{bound}":', f'"{keyword}":')
    return written + "\n"


if __name__ == "__main__":
    print(text(), end="")
