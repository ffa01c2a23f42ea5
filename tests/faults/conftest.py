import os


def pytest_generate_tests(metafunc):
    """MOMENTS signals in all, shared between runs of the smoke recipe."""
    if "moments" in metafunc.fixturenames:
        total = int(os.environ["MOMENTS"])
        runs = -(-total // 17)
        metafunc.parametrize(
            ("seed", "moments"), [(run, len(range(run, total, runs))) for run in range(runs)]
        )
