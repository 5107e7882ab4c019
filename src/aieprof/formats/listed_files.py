"""The files that a manifest lists, by which aieprof knows what it wrote."""

from dataclasses import dataclass
from pathlib import Path

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class ListedFile:
    name: str
    """Its path from the manifest's folder, with forward slashes."""
    size_bytes: int
    sha256: str
    """Of its bytes without carriage returns, which git and FTP add and drop."""

    def is_unchanged(self, folder: Path) -> bool:
        path = folder / self.name
        return path.is_file() and _digest(path) == self.sha256

    def is_cut_short(self, folder: Path) -> bool:
        shorter = (folder / self.name).stat().st_size < self.size_bytes
        return shorter and not self.is_unchanged(folder)


def list_file(folder: Path, path: Path) -> ListedFile:
    """The entry of `path` in a manifest that lies in `folder`."""
    return ListedFile(path.relative_to(folder).as_posix(), path.stat().st_size, _digest(path))


def _digest(path: Path) -> str:
    import hashlib

    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            digest.update(chunk.replace(b"\r", b""))
    return digest.hexdigest()
