"""`python -m vmafd search` is vmafd-search, where that command is not installed."""

import sys

from vmafd._search.command import main

if sys.argv[1:2] != ["search"]:
    sys.exit("usage: python -m vmafd search --help")
del sys.argv[1]
sys.exit(main())
