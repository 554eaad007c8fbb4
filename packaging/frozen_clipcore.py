"""The self-contained app's command line, which is also the program of every child process."""

import sys

from clipcore import child

if sys.argv[1:] == [child.AS_CHILD]:
    child.serve()
else:
    from clipcore.cli.main import main

    main()
