"""`cuebridge report`."""

from argparse import ArgumentParser

from .options import user_path


def main(command: str, arguments: list[str]) -> None:
    parser = ArgumentParser(
        prog="cuebridge report",
        description="Write a run's report.html again, from its folder alone.",
    )
    parser.add_argument("run", metavar="RUN_DIR", type=user_path, help="such as runs/demo/latest")
    folder = parser.parse_args(arguments).run

    from ..reports.page import PAGE, write_report

    verdict = write_report(folder)
    print(verdict.headline, verdict.reason)
    print(f"Wrote {folder / PAGE}")
