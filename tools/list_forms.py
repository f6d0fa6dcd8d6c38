#!/usr/bin/env python3
"""Print the instruction forms that tests/programs/isa/forms.cu runs.

It expands the rows of src/ir/ops.def into mnemonics, keeps those that ptxas accepts, and samples
the rows that have too many. Each line is "KIND... | PTX": one kind of random input for each source.
After a change, record forms.expected again on an H100.
"""

import itertools
import json
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cuda_build import NVCC, ROOT

MOST_PER_ROW = {"cvt": 700, "set": 250, "setp": 250}
USUAL_MOST = 48
SHAPES = [f"m{m}n8k{k}" for m in (8, 16) for k in (4, 8, 16, 32, 64, 128, 256)]
SHAPES += ["m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8"]
MEMORY_ROWS = {"ld", "st", "atom", "atom_cas", "red"}
WARP_ROWS = {"shfl", "vote", "ballot", "match", "redux", "elect", "movmatrix"}
MATRIX_ROWS = {"mma", "mma_sp", "wmma", "wmma_f16", "wmma_load", "wmma_store"}
HINTS = re.compile(r"L[12]::|cta|mmio|weak|volatile|relaxed|nc$|ca\||wb\|")

# ptxas lets these through, but the manual has no such forms.
UNDOCUMENTED = re.compile(r"fma\.r[zmp].*f16|mma\.sync\S*m16n8k16\S*tf32")
USUAL_WMMA = ["m16n16k16", "m32n8k16", "m8n32k16"]
WMMA_SHAPES = {"tf32": ["m16n16k8"], "f64": ["m8n8k4"], "b1": ["m8n8k128"]}
WMMA_SHAPES |= {"s4": ["m8n8k32"], "u4": ["m8n8k32"]}
WMMA_SUM_SHAPES = {"f32": ["m16n16k8"], "s32": ["m8n8k32", "m8n8k128"]}

rng = random.Random(1)


class Row:
    def __init__(self, line: str) -> None:
        self.id, *texts, _, self.meaning, self.traits = (f.strip() for f in line.split("@"))
        name, types, modifiers, operands = ("".join(json.loads(f"[{commas(t)}]")) for t in texts)
        self.name = name
        self.types = [word.split("|") for word in types.split()]
        self.operands = operands.split()
        self.modifiers = [choices(word) for word in modifiers.split()]


def commas(literals: str) -> str:
    return ",".join(re.findall(r'"[^"]*"', literals))


def choices(word: str) -> list[str]:
    if word.startswith("global|"):
        return ["", "global", "shared"]
    if HINTS.match(word):
        return [""]
    if word in ("!SHAPE", "aligned"):
        return SHAPES if word == "!SHAPE" else [word]
    return word[1:].split("|") if word.startswith("!") else ["", *word.split("|")]


def read_rows() -> Iterator[Row]:
    macros = ["-DOP(a,b,c,d,e,f,g,h)=a@b@c@d@e@f@g@h", "-DINTERNAL(...)=", "-DREFUSED(...)="]
    command = ["cc", "-E", "-P", "-xc", *macros, str(ROOT / "src/ir/ops.def")]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for row in (Row(line) for line in table.splitlines() if line.strip()):
        computes = row.meaning not in ("NULL", "lane_zero") or row.id == "div_approx"
        if computes or row.id in MEMORY_ROWS | WARP_ROWS | MATRIX_ROWS:
            yield row


def bits_of(kind: str) -> int:
    if kind.startswith(("e4m3", "e5m2")):
        return 16 if kind.endswith("x2") else 8
    width = re.search(r"\d+", kind)
    return int(width[0]) * (2 if kind.endswith("x2") else 1) if width else 0


class Operands:
    """Names registers as forms.cu does: a letter for the width, in capitals for a result."""

    def __init__(self) -> None:
        self.kinds: list[str] = []
        self.results = 0

    def register(self, kind: str, is_result: bool) -> str:
        bits = bits_of(kind)
        letter = "p" if kind == "pred" else "h" if bits <= 16 else "r" if bits <= 32 else "l"
        if is_result:
            self.results += 1
            return f"{letter.upper()}{self.results - 1}"
        self.kinds.append(kind)
        return f"{letter}{len(self.kinds) - 1}"

    def several(self, kind: str, is_result: bool, count: int) -> str:
        return "{" + ", ".join(self.register(kind, is_result) for _ in range(count)) + "}"


def selector(row: Row, is_result: bool) -> str:
    parts = int(row.name[-1]) if row.name[-1].isdigit() else 1
    if parts == 1:
        return rng.choice(["", "", ".b0", ".b1", ".b3", ".h0", ".h1"])
    digits = range(parts - 1, -1, -1)
    picked = [d for d in digits if rng.random() < 0.7] if is_result else []
    picked += [] if is_result else [rng.randrange(2 * parts) for _ in digits]
    letter = ".h" if parts == 2 else ".b"
    return letter + "".join(map(str, picked)) if picked and rng.random() < 0.6 else ""


def plain_operands(row: Row, types: tuple[str, ...], words: list[str], names: Operands) -> str:
    vector = next((int(word[1]) for word in words if re.fullmatch(r"v\d", word)), 1)
    text = ""
    for position, form in enumerate(row.operands):
        is_result, letter, suffix = form[0] == "=", form.lstrip("=")[0], form.lstrip("=")[1:]
        kind = dict(zip("tuv", types, strict=False)).get(letter, {"p": "pred"}.get(letter, "u32"))
        if letter == "w":
            kind = f"{types[0][0]}{2 * bits_of(types[0])}"
        if letter == "c" or (suffix in ("?", "|") and rng.random() < 0.5):
            continue
        if row.id in WARP_ROWS - {"movmatrix"} and position == len(row.operands) - 1:
            operand = "-1"
        elif letter == "m":
            names.kinds.append(types[0])
            operand = f"[{'shared' if 'shared' in words else 'global'}_cell{len(names.kinds) - 1}]"
        elif letter == "n":
            operand = str(rng.randrange(256))
        elif suffix == "*" and vector > 1:
            operand = names.several(kind, is_result, vector)
        else:
            wider = suffix in ("+", "*") and kind[0] in "sub" and kind != "bf16"
            wider = wider and row.name in ("cvt", "ld", "st") and rng.random() < 0.3
            operand = names.register(rng.choice(["u32", "u64"]) if wider else kind, is_result)
            operand += selector(row, is_result) if "SELECTS" in row.traits and position < 3 else ""
            negatable = kind == "pred" or row.id == "vmad"
            if negatable and not is_result and rng.random() < 0.3:
                operand = ("!" if kind == "pred" else "-") + operand
        text += ("|" if suffix == "|" else ", " if text else "") + operand
    return text


def matrix_operands(row: Row, types: tuple[str, ...], words: list[str], names: Operands) -> str:
    m, n, k = map(int, re.findall(r"\d+", next(word for word in words if word in SHAPES)))

    def fragment(which: str, kind: str, is_result: bool) -> str:
        elements = {"a": m * k // (2 if row.id == "mma_sp" else 1), "b": k * n}.get(which, m * n)
        count = elements * bits_of(kind) // 32 // max(bits_of(kind), 32)
        if row.name == "wmma" and which in "ab" and kind == "f16":
            count = 8
        if row.id == "mma" and k == 4 and types[1] == "f16":
            count *= 4
        held = kind if bits_of(kind) >= 32 else f"{kind}_packed32"
        return names.several(f"32_{held}" if bits_of(kind) < 32 else kind, is_result, count)

    if row.id in ("wmma_load", "wmma_store"):
        which = next(word for word in words if word in ("a", "b", "c", "d"))
        registers = fragment(which, types[0], row.id == "wmma_load")
        stride = rng.choice(["", f", {1024 // min(bits_of(types[0]), 32)}"])
        both = [registers, "[input_tile]"] if row.id == "wmma_load" else ["[tile]", registers]
        return ", ".join(both) + stride
    d, a, b, c = (types[0], "f16", "f16", types[1]) if row.id == "wmma_f16" else types
    lists = [fragment("d", d, True), fragment("a", a, False), fragment("b", b, False)]
    lists.append(fragment("c", c, False))
    if row.id == "mma_sp":
        lists += [names.register("32_tf32_meta" if a == "tf32" else "32_meta", False)]
        selectors = (8 if bits_of(a) > 8 else 4) // (lists[1].count(",") + 1)
        lists += [str(rng.randrange(max(selectors, 1)))]
    return ", ".join(lists)


def spellings(row: Row) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    for types in itertools.product(*row.types):
        if len(types) == 4 and bits_of(types[1]) != bits_of(types[2]):
            continue
        groups = row.modifiers
        if len(types) == 4:  # most of the product is nonsense
            extras = {"f64": "r", "b1": "axp"}.get(types[1], "s" if types[1][0] in "su" else "")
            groups = [g for g in groups if g[0] or g[1][0] in extras]
        for picked in itertools.product(*groups):
            yield types, [word for word in picked if word]


def wmma_exists(types: tuple[str, ...], words: list[str]) -> bool:
    kind = types[1 if len(types) == 4 else 0]
    extra = WMMA_SUM_SHAPES.get(kind, []) if "mma" not in words else []
    return any(shape in words for shape in WMMA_SHAPES.get(kind, USUAL_WMMA) + extra)


def candidates(row: Row) -> Iterator[str]:
    for types, words in spellings(row):
        if "b128" in types or (row.id == "mov" and words) or "global" in words[4:]:
            continue
        if row.name == "wmma" and ("shared" in words or not wmma_exists(types, words)):
            continue
        # These come first in a mnemonic.
        words.sort(key=lambda word: not re.fullmatch(r"sp.*|mma|load|store|[abcd]|pack", word))
        for _ in range(6 if "SELECTS" in row.traits or row.id in ("mma_sp", "lop3") else 2):
            names = Operands()
            build = matrix_operands if row.id in MATRIX_ROWS else plain_operands
            text = f"{'.'.join([row.name, *words, *types])} {build(row, types, words, names)};"
            if "c" in row.operands:  # the carry comes from an addition or a subtraction
                x, y = names.register("u32", False), names.register("u32", False)
                text = f"{rng.choice(['add', 'sub'])}.cc.u32 R6, {x}, {y}; {text}"
            if "cc" in words:
                text += " addc.u32 R7, 0, 0;"
            fits = "{}" not in text and len(names.kinds) <= 32 and names.results <= 8
            if fits and not UNDOCUMENTED.match(text):
                yield f"{' '.join(names.kinds).replace('_packed32', '')} | {text}"


def accepted(forms: list[str]) -> list[str]:
    """ptxas names the line of every instruction that it rejects."""
    widths = {"p": "pred", "h": "b16", "r": "b32", "l": "b64"}
    head = ".version 9.0\n.target sm_90\n.address_size 64\n.entry k() {"
    head += "".join(f".reg .{t} {c}<32>, {c.upper()}<8>;" for c, t in widths.items())
    head += ".reg .b64 global_cell<32>, shared_cell<32>, tile, input_tile;\n"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "forms.ptx"
        path.write_text(head + "".join(form.split("|", 1)[1] + "\n" for form in forms) + "bad;}")
        command = [f"{NVCC.parent}/ptxas", "-arch=sm_90", str(path), "-o", f"{path}.o"]
        errors = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    lines = {int(line) - 5 for line in re.findall(r"line (\d+); (?:error|fatal)", errors)}
    if "fatal   : Parsing error" in errors and min(lines) < len(forms):
        last = max(lines)  # it stopped there
        return accepted([f for i, f in enumerate(forms) if i != last and i not in lines])
    return [form for i, form in enumerate(forms) if i not in lines]


def main() -> None:
    for row in read_rows():
        forms = accepted(list(dict.fromkeys(candidates(row))))
        most = MOST_PER_ROW.get(row.id, 400 if row.id in MATRIX_ROWS | MEMORY_ROWS else USUAL_MOST)
        for index in sorted(rng.sample(range(len(forms)), min(most, len(forms)))):
            print(forms[index])


if __name__ == "__main__":
    main()
