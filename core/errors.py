"""The faults that cuebridge explains instead of crashing on."""

import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

_FAULTS: ContextVar[list[str] | None] = ContextVar("faults", default=None)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_ACCESS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST)


class ExplainedError(Exception):
    """A failure whose message says all that the user needs, so it gets no traceback."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class UserError(ExplainedError):
    """A fault in the user's input. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(message, 2)


@contextmanager
def explaining_errors() -> Iterator[None]:
    """Turn an explained error into its message and its exit code."""
    try:
        with explaining_the_disk():
            yield
    except ExplainedError as error:
        print(f"cuebridge: {error}", file=sys.stderr)
        raise SystemExit(error.exit_code) from None


@contextmanager
def explaining_the_disk() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as raised:
        error = raised if isinstance(raised, OSError) else raised.__context__  # torch.save wraps it
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise ExplainedError(
                f"There is no room to write {error.filename2 or error.filename or 'a file'}: "
                f"{error.strerror}. Finished work is kept. Free some space, as `cuebridge store "
                "prune` does, and run the same command again."
            ) from error
        if isinstance(error, OSError) and error.errno in _NO_ACCESS and error.filename:
            raise UserError(
                f"Cannot use {error.filename}: {error.strerror}. Choose a writable folder."
            ) from error
        raise


@contextmanager
def unwrapping_user_errors() -> Iterator[None]:
    """jsonargparse buries what a constructor raises in a ValueError of its own. Dig it out."""
    try:
        yield
    except ValueError as error:
        cause = error.__cause__
        while cause is not None and not isinstance(cause, UserError):
            cause = cause.__cause__
        if cause is None:
            raise
        raise cause from None


def require(condition: bool, message: str) -> None:
    """Refuse a setting unless `condition` holds."""
    if not condition:
        raise UserError(message)


def fault(message: str) -> None:
    """Refuse a file, unless `collecting_faults` has asked to hear of them all."""
    if (faults := _FAULTS.get()) is None:
        raise UserError(message)
    faults.append(message)


@contextmanager
def collecting_faults(faults: list[str]) -> Iterator[None]:
    """Add each `fault` to the list and go on. A user error is added too, and ends the block."""
    token = _FAULTS.set(faults)
    try:
        yield
    except UserError as error:
        faults.append(str(error))
    finally:
        _FAULTS.reset(token)


@contextmanager
def naming(culprit: object) -> Iterator[None]:
    """Put a file's name before the message of a user error."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{culprit}: {error}") from error


def warn(message: str) -> None:
    print(f"cuebridge: warning: {message}", file=sys.stderr, flush=True)


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for an unknown name: its nearest neighbour, or else the choices."""
    known = {choice.casefold(): choice for choice in sorted(choices)}
    if close := get_close_matches(word.casefold(), known, n=1):
        return f"Did you mean {known[close[0]]!r}?"
    return f"Choose from: {abridge(known.values(), 20)}."


def abridge(items: Iterable[object], limit: int = 5) -> str:
    """List the first few items and count the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest
