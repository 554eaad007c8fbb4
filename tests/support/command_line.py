"""Runs the installed command."""

import json
import subprocess
import sys
from pathlib import Path


def clipcore(*arguments, **options):
    command = [Path(sys.executable).with_name("clipcore"), *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def objects(run):
    return [json.loads(line) for line in run.stdout.splitlines()]
