"""The softgpu command: options, exit statuses, signals and GPU descriptions."""

import signal
import subprocess

import pytest
from cuda_build import ROOT, SOFTGPU
from harness import compile_text, output_of, softgpu

DESCRIPTION = (ROOT / "gpus" / "h100.ini").read_text()
QUERY = """
    int main() {
        cudaDeviceProp p;
        cudaGetDeviceProperties(&p, 0);
        printf("%s, %d\\n", p.name, p.multiProcessorCount);
    }
"""


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["run", "true"], 0, ""),
        (["run", "sh", "-c", "exit 7"], 7, ""),
        (["run", "sh", "-c", "kill -TERM $$"], 143, "signal 15"),
        (["run", "no-such-program"], 127, "no-such-program"),
        (["run", "/"], 126, "cannot run"),
        (["profile", "true"], 0, "launched no kernel"),
        ([], 2, "usage"),
        (["walk", "true"], 2, "no command 'walk'"),
        (["run"], 2, "name the program"),
        (["run", "--fast", "true"], 2, "no option --fast"),
        (["run", "--threads", "0", "true"], 2, "--threads"),
        (["run", "--json", "x", "true"], 2, "goes with"),
        (["run", "--gpu", "h999", "true"], 2, "h100"),
        (["profile", "--json", "/no/such/folder/x", "true"], 2, "/no/such/folder/x"),
    ],
)
def test_exit_status(words, status, message):
    result = softgpu(*words)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_words_after_the_program_are_its_own():
    assert output_of("echo", "--gpu", "a b", "$x") == "--gpu a b $x\n"


def test_ctrl_c_ends_an_endless_kernel(tmp_path):
    text = """
        __global__ void count(volatile unsigned *x) { for (;;) *x = *x + 1; }
        int main() {
            unsigned *x;
            cudaMalloc(&x, 4);
            count<<<9, 64>>>(x);
            puts("launched");
            fflush(stdout);
            cudaDeviceSynchronize();
        }
    """
    with subprocess.Popen(
        [SOFTGPU, "run", compile_text(tmp_path, text)],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"launched\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 128 + signal.SIGINT


def test_forking(tmp_path):
    text = """
        #include <sys/wait.h>
        #include <unistd.h>
        __global__ void nothing() {}
        void child() {
            if (fork()) { wait(0); return; }
            nothing<<<1, 1>>>();
            SHOW(cudaDeviceSynchronize());
            exit(0);
        }
        int main() { child(); cudaFree(0); child(); }
    """
    printed = output_of(compile_text(tmp_path, text))
    assert printed.split() == ["cudaSuccess", "cudaErrorInitializationError"]


@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff" + text.replace("\n", "  \r\n  ")], ids=["clean", "untidy"]
)
def test_own_description(tmp_path, save):
    text = DESCRIPTION.replace("NVIDIA H100 80GB HBM3", "Small").replace("count = 132", "count = 4")
    (tmp_path / "small.ini").write_bytes(save(text).encode())
    assert output_of("--gpu", tmp_path / "small.ini", compile_text(tmp_path, QUERY)) == "Small, 4\n"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 1", "format = 99", "format"),
        ("partitions = 4", "", "partitions"),
        ("partitions = 4", "partitions = 0", "partitions"),
        ("partitions = 4", "partitions = four", "partitions"),
        ("[sm]", "[sm", "bad.ini:10"),
    ],
)
def test_bad_description(tmp_path, old, new, cause):
    (tmp_path / "bad.ini").write_text(DESCRIPTION.replace(old, new))
    result = softgpu("run", "--gpu", tmp_path / "bad.ini", "true")
    assert result.returncode == 2
    assert cause in result.stderr
