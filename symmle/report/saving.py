"""Writing a file so that a failure leaves the old one as it was."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from symmle.errors import SymmleError


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file in one step. Text is written as UTF-8."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a device or a pipe, as /dev/stdout, must not be replaced
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise SymmleError(f'cannot write "{path}": {error.strerror}. Choose another place.') from error


def _replace(target: Path, data: bytes) -> None:
    # A draft in a folder of its own gets the permissions of any new file; a temporary file would be private.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".symmle-") as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
