"""The `cuebridge` command, with one file per subcommand."""
