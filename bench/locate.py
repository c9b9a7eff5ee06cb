#!/usr/bin/env python3
"""Usage: locate.py BINARY

Times the search for 400 tools in 10,000 files (100 MB) on two cores, and exits 1 past one second.
The figure is the time of a whole run, with a finding on a parameter of every tool.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

TOOLS, FILES, FILE_BYTES, RUNS, AIM_SECONDS = 400, 10_000, 10_000, 5, 1.0
VERBS = ["get", "list", "create", "update", "delete", "search", "move", "copy", "open", "close"]
NOUNS = ["order", "invoice", "customer", "parcel", "refund", "coupon", "shelf", "supplier"]
PARTS = ["note", "status", "history", "label", "owner"]


def filler(chance: random.Random) -> str:
    """A function in the words of the tools, so that near misses are common."""
    verb, noun, part = chance.choice(VERBS), chance.choice(NOUNS), chance.choice(PARTS)
    return (
        f"// Helps to {verb} the {part} of one {noun}.\n"
        f"export function {verb}{noun.title()}{chance.randrange(10**6)}(id: string, {part}: Options) {{\n"
        f'  const found = store.{verb}("{noun}", {{ id, {part}, limit: {chance.randrange(99)} }});\n'
        f'  if (!found) throw new Error("There is no such {noun} in the shop");\n'
        f"  return {verb}{noun.title()}{part.title()}(found);\n}}\n\n"
    )


def generate(root: Path) -> dict[str, tuple[str, int]]:
    """Writes the project and its catalog, and returns the place of each tool's faulty parameter."""
    chance = random.Random(0)
    functions = [filler(chance) for _ in range(5000)]
    names = [(verb, noun, part) for verb in VERBS for noun in NOUNS for part in PARTS]
    tools: list[Any] = []
    expected = {}
    for index in range(FILES):
        path, text = f"src/area{index % 100}/file{index}.ts", ""
        if index % (FILES // TOOLS) == 0:
            verb, noun, part = names[len(tools)]
            name, description = f"{verb}_{noun}_{part}", f"Lets an agent {verb} the {part} of one {noun} in the shop."
            schema = {"type": "object", "properties": {"ids": {"type": "array", "description": "Which ones."}}}
            tools.append({"name": name, "description": description, "inputSchema": schema})
            text = (
                'const Input = z.object({\n  ids: z.array().describe("Which ones."),\n});\n\n'
                f'server.registerTool("{name}", {{\n  description: "{description}",\n  inputSchema: Input,\n}});\n\n'
            )
            expected[name] = (path, 2)
        while len(text) < FILE_BYTES:
            text += chance.choice(functions)
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    (root / "tools.json").write_text(json.dumps({"tools": tools}))
    return expected


def median_seconds(command: list[str], root: Path) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, cwd=root, stdout=subprocess.DEVNULL, check=False)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(RUNS))


def main(binary: str) -> int:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        expected = generate(root)
        without = median_seconds([binary, "--from", "tools.json", "--no-source"], root)
        whole = median_seconds([binary, "--from", "tools.json"], root)
        findings = json.loads((root / "mcp-interview.json").read_text())["findings"]
    found = {
        finding["subject"]["name"]: (finding["location"]["path"], finding["location"]["line"])
        for finding in findings
        if finding["rule"] == "array-without-items"
    }
    right = sum(found.get(name) == place for name, place in expected.items())
    print(f"locate: {right} of {TOOLS} tools on the right line in {FILES:,} files")
    print(f"locate: {whole:.2f} s, and {without:.2f} s with --no-source (median of {RUNS}; aim {AIM_SECONDS:.0f} s)")
    return 0 if right == TOOLS and whole <= AIM_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve())))
