"""Programs must print what a real H100 printed (tools/record.sh)."""

import pytest
from cuda_build import build, stated_flags
from harness import EVERYTHING, PROGRAMS, engines, output_of, softgpu

RECORDED = sorted(
    path.with_suffix(".cu") for path in PROGRAMS.glob("*/*.expected") if path.parent.name != "isa"
)
LISTS = sorted(PROGRAMS.glob("isa/*.txt"))
SAMPLE = [path for path in RECORDED if EVERYTHING or path.stem in ("warp", "mma_forms", "launch")]


def name(path):
    return f"{path.parent.name}/{path.stem}"


def recording(path):
    return path.with_suffix(".expected").read_text().splitlines()


@pytest.mark.parametrize("source", RECORDED, ids=name)
def test_program(source):
    assert output_of(build(source)).splitlines() == recording(source)


@pytest.mark.parametrize("source", SAMPLE, ids=name)
def test_shared_runtime(source):
    program = build(source, [*stated_flags(source), "-cudart", "shared"])
    assert output_of(program).splitlines() == recording(source)


@pytest.mark.parametrize("source", SAMPLE, ids=name)
def test_every_engine(source):
    for engine in engines()[1:]:
        printed = output_of(build(source), env={"SOFTGPU_SIMD": engine})
        assert printed.splitlines() == recording(source), engine


@pytest.mark.parametrize("source", SAMPLE, ids=name)
def test_profiling_changes_nothing(source):
    assert softgpu("profile", build(source)).stdout.splitlines() == recording(source)


@pytest.mark.parametrize("forms", LISTS, ids=name)
def test_instruction_forms(forms):
    program = build(PROGRAMS / "isa" / "forms.cu")
    lines = forms.read_text().splitlines()
    for engine in engines()[: None if EVERYTHING else 1]:
        printed = output_of(program, forms, env={"SOFTGPU_SIMD": engine}).splitlines()
        rows = zip(lines, printed, recording(forms), strict=True)
        assert [line for line, ours, cards in rows if ours != cards] == [], engine
