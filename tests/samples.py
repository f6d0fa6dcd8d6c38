"""Profiles of made-up launches (sample_profile.c), for testing reports without the model."""

import json
import os

from cuda_build import BUILD
from harness import softgpu

SAMPLE = BUILD / "tests" / "sample_profile"

# Markup, quotes, a terminal's escape and bytes that are not UTF-8; and how reports show them.
AWKWARD = os.fsdecode(b"</script><!--<img src=x>\"'\\{{data}}\x1b[2J\xff\xc3\xa9")
AWKWARD_SHOWN = "</script><!--<img src=x>\"'\\{{data}}?[2J?\u00e9"


def entries(kind, name=None, source="", repeats=1):
    return [kind, name or kind, source, repeats]


def profile(*made, options=()):
    result = softgpu("profile", *options, SAMPLE, *(word for words in made for word in words))
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    return result.stderr


def save(path, *made, options=()):
    profile(*made, options=["--json", path, *options])
    return json.loads(path.read_text())


def write_lines(path, third_line="sum += a[i] * b[i];"):
    lines = [third_line if number == 3 else f"line {number}" for number in range(1, 21)]
    path.write_bytes(os.fsencode("\ufeff" + "\r\n".join(lines)))
    return path
