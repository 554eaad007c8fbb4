"""What one start of the program asks for."""

import argparse
from dataclasses import dataclass

from clipcore.folders import user_path


@dataclass(frozen=True)
class Launch:
    paths: list[str]  # Absolute, since the window may have another working folder.
    labels: str | None = None


def parse(arguments: list[str]) -> Launch:
    parser = argparse.ArgumentParser("clipdesk", description="Classify photos with words.")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="images and folders")
    parser.add_argument("--labels", metavar='"cat, dog"', help="replace the remembered labels")
    options = parser.parse_intermixed_args(arguments)
    return Launch([str(user_path(path).absolute()) for path in options.paths], options.labels)
