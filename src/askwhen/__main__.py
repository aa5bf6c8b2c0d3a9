"""`python -m askwhen`."""

from askwhen.cli.main import main

raise SystemExit(main())
