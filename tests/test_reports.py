"""The text and JSON reports, the progress line, and softgpu compare."""

import contextlib
import json
import os
import pty
import re
import subprocess

import pytest
from cuda_build import ROOT, SOFTGPU
from harness import softgpu
from samples import AWKWARD, AWKWARD_SHOWN, SAMPLE, entries, profile, save, write_lines


def test_the_verdict_comes_first_and_the_longest_kernel_leads(tmp_path):
    source = write_lines(tmp_path / "gemm.cu")
    text = profile(entries("stream"), entries("sgemm", source=source, repeats=3), entries("copy"))
    parts = ["predicted", "[1] sgemm", "176 us in 3 launches", "Limited by L1", "at most", "Busy"]
    parts += ["of the FP32 peak", "Roofline", "Occupancy", "64%  gemm.cu:3   sum += a[i] * b[i];"]
    parts += ["[2] stream", "PTX line 3   ld.global", "100 us in transfers", "-lineinfo"]
    assert re.search(".*".join(map(re.escape, parts)), text, re.S), text
    assert max(map(len, text.splitlines())) <= 100
    assert not re.search("Exact counts|rougher|INVALID|scaled|fault", text)


def test_many_kernels_make_a_short_report():
    made = [entries("sgemm", f"k{i}") for i in range(40)]
    short, full = profile(*made), profile(*made, options=["--counts"])
    assert (short.count("Busy"), full.count("Busy")) == (5, 40)
    assert "20 more kernels" in short
    assert re.search(r"CUDA cores, fp32 +268,435,456", full)


@pytest.mark.parametrize(
    ("kind", "words", "field", "value"),
    [
        ("rough", "pip install nvidia-cuda-nvdisasm", "code_source", "ptx"),
        ("estimated", "RESULTS ARE INVALID", "estimated", True),
        ("estimated", "simulated, the rest scaled", "simulated_share", 0.51),
        ("faulted", "A fault cut 1 launch short", "completed", False),
    ],
)
def test_one_doubtful_launch_marks_its_kernel(tmp_path, kind, words, field, value):
    made = entries("sgemm", "k"), entries(kind, "k")
    assert words in " ".join(profile(*made).split())
    assert save(tmp_path / "p", *made)["kernels"][0][field] == value


def test_json_sums_by_kernel(tmp_path):
    made = entries("copy", repeats=3), entries("tiny", "k"), entries("sgemm", "k", repeats=2)
    report = save(tmp_path / "p", *made, options=["--set", "partitions=4", "--cold"])
    (kernel,), launches = report["kernels"], report["launches"]
    assert (report["format"], report["settings"], report["cold"]) == (1, ["partitions=4"], True)
    assert [launch["cycles"] for launch in launches] == [4500, 116000, 116000]
    assert [launch["limiter"] for launch in launches] == ["latency", "l1", "l1"]
    assert (launches[1]["l1_pct"], launches[1]["achieved_occupancy_pct"]) == (82, 89)
    assert (launches[1]["limiter_margin"], launches[1]["sm_mhz"]) == (32, 1980)
    assert (kernel["launches"], kernel["cycles"], kernel["fp32_flops"]) == (3, 236500, 2**29)
    assert (kernel["grid"], kernel["shape_varies"]) == ("1024x1x1", True)
    assert [line["line"] for line in kernel["lines"]] == [3, 2, 12]
    assert [transfer["start_us"] for transfer in report["transfers"]] == [0, 100, 200]
    assert report["totals"]["to_device"] == {"count": 3, "bytes": 3 << 20, "duration_us": 300}
    assert [verdict["id"] for verdict in report["verdicts"]] == ["transfer_bound"]


def test_the_manual_names_every_field_and_verdict(tmp_path):
    manual = (ROOT / "docs" / "profile.md").read_text()
    report = save(tmp_path / "p", entries("copy"), entries("sgemm"))
    kernel = report["kernels"][0]
    names = [*report, *report["peaks"], *report["totals"], *report["transfers"][0]]
    names += [*kernel, *kernel["lines"][0], *kernel["stall_pct"], *report["launches"][0]]
    for source in (ROOT / "src" / "profile").glob("advice*.c"):
        names += re.findall(r'(?:list, |\{|STALL_\w+, )"(\w+)",', source.read_text())
    patterns = [re.sub("[A-Z]+", r"\\w+", name) for name in re.findall(r"`(\w+)`", manual)]
    known = re.compile("|".join(pattern for pattern in patterns if pattern != r"\w+"))
    assert [name for name in names if not known.fullmatch(name)] == []


def test_names_and_source_stay_text(tmp_path):
    made = entries("sgemm", AWKWARD, write_lines(tmp_path / "\udcff.cu", "\t" + AWKWARD))
    kernel = save(tmp_path / "p", made)["kernels"][0]
    assert (kernel["kernel"], kernel["lines"][0]["text"]) == (AWKWARD_SHOWN, "    " + AWKWARD_SHOWN)
    assert kernel["lines"][0]["file"].endswith("/?.cu")
    assert profile(made).count(AWKWARD_SHOWN) >= 2


@pytest.mark.parametrize("make", [lambda path: None, os.mkfifo, os.mkdir, lambda p: p.touch()])
def test_source_that_cannot_be_quoted(tmp_path, make):
    make(tmp_path / "gone.cu")
    made = entries("sgemm", source=tmp_path / "gone.cu")
    assert "64%  gone.cu:3\n" in profile(made)
    assert save(tmp_path / "p", made)["kernels"][0]["lines"][0]["text"] is None


def test_memory_does_not_grow_with_launches(tmp_path):
    """20,000 launches are 14 MB as records and 50 MB as JSON."""
    limited = ["sh", "-c", 'ulimit -d 8000 && exec "$@"', "sh", SOFTGPU]
    files = ["--json", tmp_path / "p", "--html", tmp_path / "h"]
    subprocess.run([*limited, "profile", *files, SAMPLE, "tiny", "k", "", "20000"], check=True)
    subprocess.run([*limited, "compare", tmp_path / "p", tmp_path / "p"], check=True)
    assert (tmp_path / "h").stat().st_size < 300_000


def test_progress_shows_only_on_a_terminal():
    ours, theirs = pty.openpty()
    command = [SOFTGPU, "profile", SAMPLE, "slow", "a\x1b[2J" + 200 * "b", "", "1"]
    shown = b""
    with subprocess.Popen(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while piece := terminal.read(4096):
                shown += piece
    _, *lines, report = shown.split(b"\r\x1b[K")
    assert lines and b"predicted" in report
    assert all(re.fullmatch(rb"softgpu: profiling, +\d+% of a\?\[2Jb{47}", line) for line in lines)
    assert "profiling" not in profile(entries("slow"))


@pytest.fixture
def before(tmp_path):
    save(tmp_path / "a", entries("sgemm", "k", repeats=10), entries("tiny", "small"))
    return tmp_path / "a"


def test_compare_shows_what_changed(tmp_path, before):
    made = entries("wgmma", "k", repeats=10), entries("tiny", "added")
    save(tmp_path / "b", *made, options=["--set", "partitions=4"])
    result = softgpu("compare", before, tmp_path / "b", "--fail-above", "0")
    rows = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.returncode == 0
    assert {"k 586 us 417 us -28.9%", "limiter l1 tensor", "tensor cores 0% 75%"} <= set(rows)
    assert {"small 2.27 us absent", "added absent 2.27 us"} <= set(rows)
    assert rows[1].endswith("(h100 --set partitions=4)")


@pytest.mark.parametrize(
    ("name", "repeats", "more", "threshold", "culprit"),
    [
        ("k", 11, [], "10", None),
        ("k", 11, [], "9.5%", ": k\n"),
        ("k", 9, [entries("tiny", "small", repeats=2)], "50", ": small\n"),
        ("renamed", 20, [], "10", "all kernels"),
        ("k", 10, [entries("copy")], "10", "the whole program"),
    ],
)
def test_compare_fails_on_a_slow_down(tmp_path, before, name, repeats, more, threshold, culprit):
    save(tmp_path / "b", entries("sgemm", name, repeats=repeats), *more)
    result = softgpu("compare", "--fail-above", threshold, before, tmp_path / "b")
    assert result.returncode == (1 if culprit else 0)
    assert (culprit or "Nothing is more than") in result.stdout
    assert softgpu("compare", before, tmp_path / "b").returncode == 0


def test_compare_reads_a_report_that_was_saved_again(tmp_path, before):
    text = json.dumps(json.loads(before.read_text()), indent=2, sort_keys=True)
    (tmp_path / "b").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    result = softgpu("compare", "--fail-above", "0", before, tmp_path / "b")
    assert (result.returncode, result.stdout.count("+0.0%")) == (0, 4)


@pytest.mark.parametrize(
    ("launches", "shown", "lack"),
    [
        ('{"kernel": "k", "fp32_flops": 1}', "older softgpu", "no times"),
        ("", "absent", "no launch"),
    ],
)
def test_compare_shows_but_cannot_judge(tmp_path, before, launches, shown, lack):
    (tmp_path / "b").write_text(f'{{"gpu": "h100", "launches": [{launches}], "format": 1}}')
    result = softgpu("compare", before, tmp_path / "b")
    assert (result.returncode, shown in result.stdout) == (0, True)
    result = softgpu("compare", "--fail-above", "5", before, tmp_path / "b")
    assert (result.returncode, lack in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read"),
        (b"", "it is empty"),
        (b"softgpu profile: predicted", "expected '{'"),
        ('{"format": 1}'.encode("utf-16"), "UTF-16"),
        (b'{"format": 2, "launches": {}}', "needs a newer softgpu"),
        (b'{"format": 1, "findings": []}', "no launches"),
        (b'{"launches": []}', "no format"),
        (b'{"format": 1, "launches": [\n{"kernel": "k"},\n{"kern', "b:3: not a report"),
        (b'{"format": 1, "launches": [{"kernel": "k"}', "ends too soon"),
        (b'{"format": 1, "launches": [7]}', "names no kernel"),
        (b'{"format": 1, "launches": [{"kernel": "k", "duration_us": "9"}]}', "not a time"),
        (b'{"format": 1, "launches": []} {}', "more follows"),
    ],
)
def test_compare_refuses_a_bad_report(tmp_path, before, content, cause):
    if content is not None:
        (tmp_path / "b").write_bytes(content)
    result = softgpu("compare", before, tmp_path / "b")
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert str(tmp_path / "b") in result.stderr
