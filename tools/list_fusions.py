#!/usr/bin/env python3
"""Print random straight-line float programs, in the format of tools/list_forms.py.

They test which multiplies ptxas fuses. After a change, record fusions.expected again on an H100.
"""

import random

INPUTS = 4
REGISTERS = {"f32": ("r", "b32"), "f64": ("l", "b64"), "f16x2": ("r", "b32"), "bf16": ("h", "b16")}

BYSTANDERS = ["div.s64 L7, l0, l1;", "rem.u64 L7, l0, l1;", "div.u64 L7, l0, 77;"]
BYSTANDERS += ["div.s32 R7, r0, r1;", "shfl.sync.bfly.b32 R7, r0, 1, 31, -1;"]
BYSTANDERS += ["rsqrt.approx.f64 L7, l0;", "ex2.approx.f32 R7, r0;", "cvt.rn.f32.u64 R7, l0;"]

rng = random.Random(2)


def program(kind: str, flush: bool) -> str:
    letter, bits = REGISTERS[kind]
    values = [f"{letter}{i}" for i in range(INPUTS)]
    unused: list[str] = []
    seen: set[tuple[str, ...]] = set()
    statements: list[str] = []
    operations = ["mul"] * 5 + ["add"] * 4 + ["sub"] * 3 + ["neg", "mul.rn", "add.rn"]
    operations += ["div.full", "div.approx", "rcp.approx"] if kind == "f32" else []
    if kind in ("f32", "f64") and rng.random() < 0.5:  # these hide a branch
        operations += ["div.rn", "sqrt.rn", "rcp.rn", "div.rz"]
    for number in range(rng.randrange(3, 12)):
        if kind == "f32" and not statements[1:] and statements and rng.random() < 0.3:
            statements.append(rng.choice(BYSTANDERS))

        operation = rng.choice(operations)
        first = rng.choice(unused or values)
        second = rng.choice([value for value in values if value != first])
        if kind == "f32" and operation.startswith(("mul", "div")) and rng.random() < 0.2:
            second = f"0f{rng.randrange(0x3E000000, 0x41000000):08X}"
        sources = (
            [first] if operation in ("neg", "rcp.approx", "sqrt.rn", "rcp.rn") else [first, second]
        )
        if second in values:
            rng.shuffle(sources)
        key = (operation[:3], *sorted(sources))
        if key in seen:  # nvcc leaves no common subexpressions
            continue
        seen.add(key)
        modifiers = ".ftz" if flush else ""
        statements.append(f"{operation}{modifiers}.{kind} t{number}, {', '.join(sources)};")
        unused = [value for value in unused if value not in sources] + [f"t{number}"]
        values.append(f"t{number}")
    statements += [f"mov.{bits} {letter.upper()}{i}, {v};" for i, v in enumerate(unused[:7])]
    return f"{' '.join([f'finite_{kind}'] * INPUTS)} | .reg .{bits} t<12>; {' '.join(statements)}"


def main() -> None:
    for kind, count in {"f32": 600, "f64": 100, "f16x2": 60, "bf16": 40}.items():
        for _ in range(count):
            print(program(kind, kind == "f32" and rng.random() < 0.4))


if __name__ == "__main__":
    main()
