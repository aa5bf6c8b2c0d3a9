"""One module for each `askwhen bench`, with `add_arguments(parser)` and `run(args)`."""
