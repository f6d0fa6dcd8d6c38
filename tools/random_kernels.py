#!/usr/bin/env python3
"""Write seeded random PTX kernels, for tests/programs/isa/kernels.cu to run.

usage: random_kernels.py FIRST COUNT

Every kernel is deterministic on a card: a thread stores only to its own cells, and reads another's
only across barriers. Float sums and products name their rounding (list_fusions.py covers the rest).
"""

import random
import re
import sys

REGISTERS = 6  # of each class
WIDTH_CLASS = {"8": "h", "16": "h", "32": "r", "64": "l"}
INTEGERS = "u16|s16|u32|s32|u64|s64"
ROUND = "rn|rz|rm|rp"
WHOLE = "rni|rzi|rmi|rpi"

# (a|b) is a choice. T and U are types, and stand for the first and second choice in <>.
# Operands: t and u a register of that type; h r l 16, 32 and 64 bits; f d floats; p a predicate;
# n a small literal; k a register or a literal of type T.
ARITHMETIC = [
    f"(add|sub|min|max|mul.lo|mul.hi).<{INTEGERS}> t t k",
    f"(add|sub|min|max|mul.lo).<{INTEGERS}> t t t",
    f"mad.(lo|hi).<{INTEGERS}> t t k t",
    "(add|sub).sat.<s32> t t t",
    "mul.wide.<u32|s32> l t k",
    "mad.wide.<u16|s16> r t t r",
    "mul24.(lo|hi).<u32|s32> t t t",
    "sad.<u32|s32|u64|s64> t t t t",
    "(abs|neg).<s32|s64> t t",
    "(and|or|xor).<b16|b32|b64> t t k",
    "(not|cnot|mov).<b16|b32|b64> t t",
    "shl.<b16|b32|b64> t t n",
    f"shr.<{INTEGERS}> t t n",
    "(shl.b32|shr.u32|shr.s32) r r r",
    "shf.(l|r).(wrap|clamp).b32 r r r r",
    "(popc|clz).<b32|b64> r t",
    "bfind.<u32|s32|u64|s64> r t",
    "brev.<b32|b64> t t",
    "bfe.<u32|s32|u64|s64> t t n n",
    "bfi.<b32|b64> t t t n n",
    "prmt.b32 r r r r",
    "lop3.b32 r r r r n",
    "dp4a.(u32|s32).(u32|s32) r r r r",
    f"setp.(eq|ne|lt|le|gt|ge).<{INTEGERS}> p t k",
    "setp.(eq|ne|lt|le|gt|ge|ltu|geu|neu|num|nan).(and|or|xor).<f32|f64> p t t p",
    "(and|or|xor).pred p p p",
    "selp.<b16|b32|b64|f32|f64> t t t p",
    f"(add|sub|mul).({ROUND}).<f32|f64> t t t",
    f"(add|sub|mul).({ROUND})(|.ftz)(|.sat).<f32> t t t",
    f"fma.({ROUND}).<f32|f64> t t t t",
    f"div.({ROUND}).<f32|f64> t t t",
    f"(sqrt|rcp).({ROUND}).<f32|f64> t t",
    "(min|max|copysign).<f32|f64> t t t",
    "(abs|neg).<f32|f64> t t",
    "(ex2|lg2|sin|cos|rsqrt|sqrt|tanh).approx.<f32> t t",
    "(add|sub|mul).rn.<f16|bf16> t t t",
    "fma.rn.(f16x2|bf16x2) r r r r",
    f"cvt.<{INTEGERS}>.<{INTEGERS}|u8|s8> t u",
    f"cvt.({ROUND}).<f32|f64|f16>.<{INTEGERS}> t u",
    f"cvt.({WHOLE}).<{INTEGERS}>.<f32|f64|f16> t u",
    f"cvt.({WHOLE}).(f32.f32 f f|f64.f64 d d)",
    f"cvt.({ROUND}).<f32|f16>.<f64> t u",
    "cvt.(rn|rz).<f16|bf16>.<f32> t u",
    "cvt.(f64.f32 d f|f32.f16 f h|f32.bf16 f h)",
    "cvt.rn.satfinite.(e4m3x2|e5m2x2).f32 h f f",
    "cvt.rn.(f16x2|bf16x2).f32 r f f",
]


def class_of(kind: str) -> str:
    return {"f32": "f", "f64": "d"}.get(kind) or WIDTH_CLASS[kind.lstrip("bfsu")]


class Kernel:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.lines: list[str] = []
        self.labels = 0

    def register(self, kind: str) -> str:
        return f"{kind}{self.rng.randrange(REGISTERS)}"

    def label(self) -> str:
        self.labels += 1
        return f"L{self.labels}"

    def pick(self, choices: str) -> str:
        return self.rng.choice(choices.split("|"))

    def operand(self, letter: str, types: list[str]) -> str:
        if letter == "n":
            return str(self.rng.randrange(self.rng.choice([8, 33, 70])))
        if letter == "k" and self.rng.random() < 0.5:
            return str(self.rng.choice([1, 2, 3, 255, 32767, -1, self.rng.randrange(-999, 999)]))
        return self.register(class_of(types[letter == "u"]) if letter in "tku" else letter)

    def arithmetic(self) -> None:
        types: list[str] = []

        def choose_type(found: re.Match[str]) -> str:
            types.append(self.pick(found[1]))
            return types[-1]

        form = re.sub(r"\((.*?)\)", lambda found: self.pick(found[1]), self.rng.choice(ARITHMETIC))
        mnemonic, *letters = re.sub("<(.*?)>", choose_type, form).split()
        operands = [self.operand(letter, types) for letter in letters]
        guard = f"@{self.pick('|!')}{self.register('p')} " if self.rng.random() < 0.15 else ""
        self.lines.append(f"{guard}{mnemonic} {', '.join(operands)};")
        self.settle(operands[0])

    def settle(self, result: str) -> None:
        """Which NaN's bits survive depends on the order that ptxas gives the operands."""
        if result[0] in "fd":
            kind, one = ("f32", "0f3fc00000") if result[0] == "f" else ("f64", "0d3ff8000000000000")
            self.lines.append(f"testp.number.{kind} q, {result};")
            self.lines.append(f"selp.{kind} {result}, {result}, {one}, q;")

    def division(self) -> None:
        kind = self.pick(INTEGERS)
        result, a, b = (self.register(class_of(kind)) for _ in range(3))
        bits = kind[1:]
        self.lines.append(f"shr.u{bits} {b}, {b}, {self.rng.randrange(1, int(bits))};")
        self.lines.append(f"or.b{bits} {b}, {b}, 1;")
        self.lines.append(f"{self.pick('div|rem')}.{kind} {result}, {a}, {b};")

    def memory(self) -> None:
        kind = self.pick("u8|s8|u16|s16|b32|b32|b64|v2.b32|v4.b32|v2.b64|v4.b16")
        count = int(kind[1]) if kind[0] == "v" else 1
        element = kind.split(".")[-1]
        size = count * int(element[1:]) // 8
        # ptxas 13.0 converts an f16 result to an integer when it should store its low byte.
        holders = "r|l" if size == 1 else "h|r|l"
        holder = self.pick(holders) if element[0] in "us" else class_of(element)
        names = [f"{holder}{i}" for i in self.rng.sample(range(REGISTERS), count)]
        value = names[0] if count == 1 else f"{{{', '.join(names)}}}"
        space = self.pick("global|shared|local")
        self.lines.append(f"and.b64 at, {self.register('l')}, {32 - size};")
        self.lines.append(f"add.u64 at, at, {space}_cell;")
        suffix = f".{space}"
        if self.rng.random() < 0.3:
            self.lines.append(f"cvta.{space}.u64 at, at;")
            suffix = ""
        if kind == "b32" and space != "local":
            operation = self.pick("add.u32|min.s32|max.u32|xor.b32|exch.b32|inc.u32")
            self.lines.append(f"atom{suffix}.{operation} {value}, [at], {self.register('r')};")
        elif self.rng.random() < 0.5:
            self.lines.append(f"ld{suffix}.{kind} {value}, [at];")
        else:
            self.lines.append(f"st{suffix}.{kind} [at], {value};")

    def exchange(self) -> None:
        """Only where every thread arrives."""
        to, source, other = (self.register("r") for _ in range(3))
        self.lines.append(
            self.rng.choice(
                [
                    f"shfl.sync.{self.pick('up|down|bfly|idx')}.b32 "
                    f"{to}, {source}, {other}, 31, -1;",
                    f"vote.sync.ballot.b32 {to}, {self.register('p')}, -1;",
                    f"redux.sync.{self.pick('add|min|max')}.s32 {to}, {source}, -1;",
                    f"bar.red.popc.u32 {to}, 0, {self.register('p')};",
                    f"bar.sync 0; and.b32 x, {source}, 2044; mov.u32 y, cells; add.u32 x, x, y;"
                    f" ld.shared.b32 {to}, [x]; bar.sync 0;",
                ]
            )
        )

    def branch(self, depth: int, exits: list[str]) -> None:
        other, end = self.label(), self.label()
        self.lines.append(f"@{self.register('p')} bra {other};")
        self.block(depth + 1, exits)
        self.lines.append(f"bra {self.rng.choice([end, end, *exits])}; {other}:")
        if self.rng.random() < 0.6:
            self.block(depth + 1, exits)
        self.lines.append(f"{end}:")

    def loop(self, depth: int, exits: list[str]) -> None:
        top, again, end = self.label(), self.label(), self.label()
        self.lines.append(f"and.b32 c{depth}, {self.register('r')}, 3; {top}:")
        self.block(depth + 1, [*exits, again, end])
        self.lines.append(f"{again}: sub.s32 c{depth}, c{depth}, 1; setp.ge.s32 q, c{depth}, 0;")
        self.lines.append(f"@q bra {top}; {end}:")

    def switch(self, depth: int, exits: list[str]) -> None:
        table, end, *cases = (self.label() for _ in range(6))
        self.lines.append(f"and.b32 x, {self.register('r')}, 3;")
        self.lines.append(f"{table}: .branchtargets {', '.join(cases)}; brx.idx x, {table};")
        for case in cases:
            self.lines.append(f"{case}:")
            self.block(depth + 2, exits)
            self.lines.append(self.pick(f"|bra {end};"))
        self.lines.append(f"{end}:")

    def block(self, depth: int, exits: list[str]) -> None:
        for _ in range(self.rng.randint(1, 6) if depth else self.rng.randint(15, 35)):
            draw = self.rng.random()
            if draw < 0.15 and depth < 3:
                forms = [self.branch, self.branch, self.loop, self.loop, self.switch]
                self.rng.choice(forms)(depth, exits)
            elif draw < 0.2 and not depth:
                self.exchange()
            elif draw < 0.35:
                self.memory()
            elif draw < 0.38:
                self.division()
            else:
                self.arithmetic()


def kernel_text(seed: int) -> str:
    """Each of 64 threads has 512 bytes: its registers, then its three cells."""
    kernel = Kernel(seed)
    moves = [
        (f"{kind} {name}{i}", f"[own + {8 * (slot * REGISTERS + i)}]")
        for slot, (name, kind) in enumerate(
            zip("hrlfd", ["b16", "b32", "b64", "f32", "f64"], strict=True)
        )
        for i in range(REGISTERS)
    ]
    cells = [
        (space, f"[{space}_cell + {8 * i}]", f"[own + {start + 8 * i}]")
        for space, start in (("shared", 320), ("local", 352))
        for i in range(4)
    ]
    kernel.lines += [f"ld.global.{register}, {place};" for register, place in moves]
    for i in range(REGISTERS):
        kernel.lines.append(f"setp.lt.s32 p{i}, r{i}, r{(i + 1) % REGISTERS};")
        kernel.settle(f"f{i}")
        kernel.settle(f"d{i}")
    for space, cell, place in cells:
        kernel.lines.append(f"ld.global.b64 at, {place}; st.{space}.b64 {cell}, at;")
    kernel.block(0, [])
    for register, place in moves:
        kind, name = register.split()
        kernel.lines.append(f"st.global.{kind} {place}, {name};")
    for space, cell, place in cells:
        kernel.lines.append(f"ld.{space}.b64 at, {cell}; st.global.b64 {place}, at;")
    for i in range(REGISTERS):
        kernel.lines.append(f"selp.b32 x, 1, 0, p{i}; st.global.b32 [own + {384 + 4 * i}], x;")
    body = "\n".join(kernel.lines)
    return f""".version 9.0 .target sm_90 .address_size 64 // kernel {seed}
.entry random(.param .u64 data) {{
.reg .b16 h<{REGISTERS}>; .reg .b32 r<{REGISTERS}>, c<3>, x, y; .reg .pred p<{REGISTERS}>, q;
.reg .b64 l<{REGISTERS}>, at, own, global_cell, shared_cell, local_cell;
.reg .f32 f<{REGISTERS}>; .reg .f64 d<{REGISTERS}>;
.shared .align 16 .b8 cells[2048]; .local .align 16 .b8 mine[32];
ld.param.u64 own, [data]; mov.u32 x, %tid.x; mad.wide.u32 own, x, 512, own;
add.u64 global_cell, own, 288; mov.u64 local_cell, mine;
mov.u64 shared_cell, cells; mad.wide.u32 shared_cell, x, 32, shared_cell;
{body}
}}"""


def main() -> None:
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        print(kernel_text(seed))


if __name__ == "__main__":
    main()
