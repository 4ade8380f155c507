"""How soon the commands refuse input that is past a limit, with the address space capped at 2 GB.

python benchmarks/refusals.py
"""

import os
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import click

from gnn_planner.cli.outputs import print_table

MEMORY_CAP = 2 * 10**9  # bytes
MIB = 2**20
NAV2 = "image: {}\nresolution: {}\norigin: [0, 0, 0]\n"
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


def black_png(side: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    packer = zlib.compressobj(1)
    rows = b"".join(packer.compress(bytes(side + 1)) for _ in range(side)) + packer.flush()
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, b"IDAT" + rows, b"IEND")))


def cases(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Each one's name and command. The first is the baseline."""

    def saved(name: str, content: str | bytes = "", size: int = 0) -> str:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        if size:
            os.truncate(folder / name, size)
        return name

    def nav2(image: str, resolution: float = 0.05) -> list[str]:
        return ["eval", saved("nav2.yaml", NAV2.format(image, resolution))]

    def fleet(text: str) -> list[str]:
        return ["swarm", "--backend", "hardware", "--fleet", saved("fleet.yaml", text)]

    yield "a missing file", ["eval", "missing.scen"]
    yield "a 4 GiB scenario", ["eval", saved("huge.scen", size=4096 * MIB)]
    yield "8 million lines", ["eval", saved("lines.map", "x\n" * 8 * MIB)]
    yield "499,000 robots", ["eval", saved("crowd.scen", "0 a.map 1 1 0 0 0 0 0\n" * 499_000)]
    yield (
        "a map 4,000 cells a side",
        ["eval", saved("a.map", "height 4000\nwidth 4000\nmap\n" + ("." * 4000 + "\n") * 4000)],
    )
    yield "an alias bomb as a map", ["eval", saved("bomb.yaml", ALIAS_BOMB)]
    yield "an alias bomb as a fleet", fleet(ALIAS_BOMB)
    yield "an alias bomb as a recipe", ["train", "bomb.yaml", "--out", "model"]
    yield "YAML a million deep", ["eval", saved("deep.yaml", "a: " + "[" * MIB)]
    yield "700,000 YAML lists", ["eval", saved("many.yaml", "a: [" + "[]," * 699_000 + "]")]
    obstacles = "".join(f"[{n % 999},{n // 999}]," for n in range(166_000))
    problem = f"agents: []\nmap: {{obstacles: [{obstacles}], dimensions: [9999, 9999]}}"
    yield "166,000 obstacles, then too large a map", ["eval", saved("problem.yaml", problem)]
    robots = "".join(f"- name: r{n}\n" for n in range(100_000))
    yield "a fleet of 100,000", fleet(f"version: 1\nmap_topic: /map\nrobots:\n{robots}")
    yield "a PNG of 400 million pixels", nav2(saved("bomb.png", black_png(20_000)))
    yield "a 4 GiB PGM", nav2(saved("huge.pgm", "P5 65536 65536 255\n", 4096 * MIB))
    yield "the largest image, with too many cells", nav2(saved("large.png", black_png(8192)), 1)
    saved("deep/manifest.json", "[" * 8 * MIB)
    yield (
        "a manifest 8 million deep",
        ["eval", saved("b.map", "height 4\nwidth 4\nmap\n" + "....\n" * 4), "--model", "deep"],
    )


def refuse(words: list[str], folder: Path) -> tuple[float, float, str]:
    """CPU seconds, peak megabytes and the message."""
    with subprocess.Popen(
        [sys.executable, "-m", "gnn_planner", *words],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    ) as process:
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != 2 or not message.startswith("error: "):
        message = f"NOT REFUSED: {message[-80:]}"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, message.strip().removeprefix("error: ")


@click.command(help=__doc__)
def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = {name: refuse(words, Path(folder)) for name, words in cases(Path(folder))}
    baseline = next(iter(results.values()))[0]
    print_table(
        [
            {
                "input": name,
                "CPU s": f"{seconds:.2f}",
                "ratio": f"{seconds / baseline:.1f}",
                "MB": f"{megabytes:.0f}",
                "message": message,
            }
            for name, (seconds, megabytes, message) in results.items()
        ]
    )


if __name__ == "__main__":
    main()
