"""Runs first in the self-contained app, so that no program that it starts loads its libraries."""

import os
import sys

if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if (users_own := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
        os.environ["LD_LIBRARY_PATH"] = users_own
# So a child of ours has to find them again.
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
