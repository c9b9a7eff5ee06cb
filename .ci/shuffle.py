"""Usage: shuffle.py BINARY SCRATCH CATALOG...

Each catalog must have no changes against a shuffled copy, and against one whose schemas are spelt
another way. Then each kind of change is made in a tool of its own, and must get its impact.
"""

import copy
import json
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = Any
Edit = Callable[[Json], object]
IMPACTS = ["safe", "risky", "breaking"]
UNORDERED = {"tools", "prompts", "resources", "resource_templates", "required", "enum", "type", "anyOf", "oneOf"}


def shuffled(value: Json, chance: random.Random, key: str = "") -> Json:
    if isinstance(value, dict):
        return {name: shuffled(value[name], chance, name) for name in chance.sample(list(value), len(value))}
    if isinstance(value, list):
        members = [shuffled(member, chance) for member in value]
        return chance.sample(members, len(members)) if key in UNORDERED else members
    return value


def respell(tool: Json) -> None:
    """Turns lists of types into `anyOf`, and moves every parameter into `$defs`."""
    schema = tool["inputSchema"]
    if "#/properties" in json.dumps(schema):
        return
    for index, (name, parameter) in enumerate(schema.get("properties", {}).items()):
        if isinstance(parameter.get("type"), list) and "anyOf" not in parameter:
            parameter["anyOf"] = [{"type": kind} for kind in parameter.pop("type")]
        schema.setdefault("$defs", {})[f"moved{index}"] = parameter
        schema["properties"][name] = {"$ref": f"#/$defs/moved{index}"}


def parameter(tool: Json, fits: Callable[[Json], object]) -> Json:
    return next(schema for schema in tool["inputSchema"]["properties"].values() if fits(schema))


def text(tool: Json) -> Json:
    return parameter(tool, lambda schema: schema.get("type") == "string" and "enum" not in schema)


def choice(tool: Json) -> Json:
    return parameter(tool, lambda schema: schema.get("type") == "string" and len(schema.get("enum", [])) > 1)["enum"]


def require(tool: Json) -> None:
    schema = tool["inputSchema"]
    required = schema.get("required", [])
    schema["required"] = [*required, next(name for name in schema["properties"] if name not in required)]


def close(tool: Json) -> None:
    if tool["inputSchema"].get("additionalProperties", True) is not True:
        raise LookupError
    tool["inputSchema"]["additionalProperties"] = False


def flip(hint: str, before: bool) -> Edit:
    def edit(tool: Json) -> None:
        hints = tool["annotations"]
        if hints[hint] is not before or (hint != "readOnlyHint" and hints.get("readOnlyHint")):
            raise LookupError
        hints[hint] = not before

    return edit


def output_field(tool: Json) -> Json:
    return next(field for field in tool["outputSchema"]["properties"].values() if field.get("type") == "string")


# An edit that does not apply to a tool raises LookupError or StopIteration.
EDITS: dict[str, tuple[str, Edit]] = {
    "tool renamed": ("breaking", lambda tool: tool.update(name=tool["name"] + "_2")),
    "parameter removed": ("breaking", lambda tool: tool["inputSchema"]["properties"].popitem()),
    "parameter required": ("breaking", require),
    "parameter retyped": ("breaking", lambda tool: text(tool).update(type="integer")),
    "nested parameter removed": (
        "breaking",
        lambda tool: parameter(tool, lambda schema: schema.get("properties"))["properties"].popitem(),
    ),
    "value removed": ("breaking", lambda tool: choice(tool).pop()),
    "bound added": ("breaking", lambda tool: text(tool).update(maxLength=1)),
    "object closed": ("breaking", close),
    "output field removed": ("breaking", lambda tool: tool["outputSchema"]["properties"].popitem()),
    "output field retyped": ("breaking", lambda tool: output_field(tool).update(type="integer")),
    "output field optional": ("breaking", lambda tool: tool["outputSchema"]["required"].pop()),
    "description lost": ("risky", lambda tool: tool.pop("description")),
    "default changed": ("risky", lambda tool: parameter(tool, lambda schema: "default" in schema).update(default="?")),
    "pattern changed": ("risky", lambda tool: parameter(tool, lambda schema: "pattern" in schema).update(pattern="x")),
    "no longer read-only": ("risky", flip("readOnlyHint", True)),
    "now destructive": ("risky", flip("destructiveHint", False)),
    "condition added": ("risky", lambda tool: text(tool).update({"not": {"const": "x"}})),
    "parameter added": ("safe", lambda tool: tool["inputSchema"]["properties"].update(further={"type": "string"})),
    "parameter optional": ("safe", lambda tool: tool["inputSchema"]["required"].pop()),
    "value added": ("safe", lambda tool: choice(tool).append("further")),
    "type widened": ("safe", lambda tool: text(tool).update(type=["string", "null"])),
    "reworded": ("safe", lambda tool: tool.update(description=tool["description"] + " And more.")),
}


def edited(catalog: Json, tried: Counter[str]) -> tuple[Json, dict[str, str]]:
    """The catalog with one edit in each tool, the rarest that applies, and each tool's edit."""
    tools, made = [], {}
    for tool in catalog["tools"]:
        for name in sorted(EDITS, key=tried.__getitem__):
            changed = copy.deepcopy(tool)
            try:
                EDITS[name][1](changed)
            except (LookupError, StopIteration):
                continue
            tools.append(changed)
            made[tool["name"]] = name
            tried[name] += 1
            break
    return {**catalog, "tools": tools}, made


def main(binary: str, scratch: Path, catalogs: list[Path]) -> int:
    def changes(old: Path, new: Json) -> Json:
        (scratch / "new.json").write_text(json.dumps(new))
        command = [binary, "diff", str(old), "new.json", "--format", "json"]
        run = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        found = json.loads(run.stdout)["changes"]
        if run.returncode != int(any(change["impact"] == "breaking" for change in found)):
            sys.exit(f"{old.name}: exit code {run.returncode}\n{run.stderr}")
        return found

    faults: list[str] = []
    tried: Counter[str] = Counter()
    for path in catalogs:
        catalog, chance = json.loads(path.read_text()), random.Random(path.name)
        respelt = copy.deepcopy(catalog)
        for tool in respelt["tools"]:
            respell(tool)
        for same in (catalog, respelt):
            faults += [f"{path.name}: {change['message']}" for change in changes(path, shuffled(same, chance))]
        new, made = edited(catalog, tried)
        found = changes(path, shuffled(new, chance))
        for tool, edit in made.items():
            impacts = [change["impact"] for change in found if change["subject"]["name"] == tool]
            worst = max(impacts, key=IMPACTS.index, default="no change")
            if worst != EDITS[edit][0]:
                faults.append(f"{path.name}: {tool}: {edit} is {EDITS[edit][0]}, and was called {worst}")
    faults += [f"no tool had the shape for: {edit}" for edit in EDITS if not tried[edit]]
    print(
        *faults,
        f"{len(catalogs)} catalogs, {tried.total()} edits of {len(EDITS)} kinds, {len(faults)} faults",
        sep="\n",
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]), [Path(path).resolve() for path in sys.argv[3:]]))
