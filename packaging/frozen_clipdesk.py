"""The self-contained app's window."""

from app.main import main

main()
