"""The self-contained app's window."""

import os

from PySide6.QtCore import QCoreApplication

from app.main import main

# PyInstaller sets these, and a viewer or file manager that ClipDesk starts would inherit them.
QCoreApplication.addLibraryPath(os.environ.pop("QT_PLUGIN_PATH"))
del os.environ["QML2_IMPORT_PATH"]
main()
