"""zip, tar, gzip and zlib. Members are streamed, and nothing is ever extracted under its own name."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from nonobatch.errors import PuzzleError
from nonobatch.formats.document import CHUNK, Document
from nonobatch.formats.found import NotAPuzzle
from nonobatch.formats.limits import MAX_MEMBER, MIB

Read = Callable[[int], bytes]

_ZLIB = (b"\x78\x01", b"\x78\x9c", b"\x78\xda")


def wrapping_of(head: bytes) -> str | None:
    if head.startswith(b"\x1f\x8b") or head.startswith(_ZLIB):
        return "compressed"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "zip"
    return "tar" if head[257:262] == b"ustar" and b"\0" in head[:257] else None


def holding(path: str) -> str | None:
    """The archive that a path such as `june.zip/cat.non` leads into, if it does."""
    archive = path
    while archive and not os.path.exists(archive):
        archive = archive.rpartition("/")[0]
    if archive == path or not os.path.isfile(archive):
        return None
    with suppress(OSError), open(archive, "rb") as file:
        return archive if wrapping_of(file.read(512)) else None
    return None


@contextmanager
def damage_as_error(what: str) -> Iterator[None]:
    """Libraries raise many kinds of exception for a damaged file; each is the file's fault."""
    try:
        yield
    except PuzzleError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise PuzzleError(f"the {what} cannot be read: {cause}") from None


class _Stream(io.RawIOBase):
    def __init__(self, document: Document) -> None:
        self._read = document.read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def decompressed(document: Document) -> Read:
    if document.head.startswith(b"\x1f\x8b"):
        import gzip

        return damage_as_error("gzip data")(gzip.GzipFile(fileobj=io.BufferedReader(_Stream(document))).read1)
    inflater = zlib.decompressobj()

    @damage_as_error("zlib data")
    def read(size: int) -> bytes:
        while not inflater.eof:
            packed = inflater.unconsumed_tail or document.read(CHUNK)
            if data := inflater.decompress(packed, size):
                return data
            if not packed:
                raise EOFError("it is cut short")
        if inflater.unused_data.strip() or document.read(CHUNK).strip():
            raise PuzzleError("more data follows the end of the zlib data")
        return b""

    return read


def zip_members(archive: Any) -> Iterator[tuple[str, Read]]:
    """Each file of an open `ZipFile`, in the order in which a folder of them would be read."""
    members = [(_name_of(member), member) for member in archive.infolist()]
    for name, member in sorted(members, key=lambda named: parts_of(named[1].filename)):
        if not name.endswith(("/", "\\")):
            yield name, _zip_reader(archive, member)


def _name_of(member: Any) -> str:
    """`zip -r` writes UTF-8 without the flag that says so, and `zipfile` then assumes code page 437."""
    with suppress(UnicodeError):
        return str(member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode())
    return str(member.filename)


def check_zip_end(file: IO[bytes]) -> None:
    """A zip file ends with a record of 22 bytes, whose last two give the length of a comment after it."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - 2 * CHUNK))
    tail = file.read()
    end = tail.rfind(b"PK\x05\x06") + 22
    if tail[end + int.from_bytes(tail[end - 2 : end], "little") :].strip(b"\0\x1a \r\n"):
        raise PuzzleError("more data follows the end of the zip file, and was not read")


def _zip_reader(archive: Any, member: Any) -> Read:
    stream = None

    @damage_as_error("zip member")
    def read(size: int) -> bytes:
        nonlocal stream
        if stream is None:
            check_member(member.file_size)
            if member.flag_bits & 1:
                raise PuzzleError("the zip member is encrypted; unpack it first")
            if member.compress_type not in (0, 8) and member.file_size > 64 * MIB:
                raise PuzzleError("a zip member this large must be stored or deflated; unpack it first")
            stream = archive.open(member)
        data: bytes = stream.read(size)
        return data

    return read


def tar_members(document: Document) -> Iterator[tuple[str, Read]]:
    """Each file in stored order, since a tar file has no index."""
    import tarfile

    has_ended = False

    class Header(tarfile.TarInfo):
        """`tarfile` passes over a damaged header, and so over its member, without a word."""

        @classmethod
        def fromtarfile(cls, archive: Any, /) -> Any:  # type: ignore[override,unused-ignore]
            nonlocal has_ended
            try:
                header = super().fromtarfile(archive)
            except tarfile.HeaderError as error:
                kind = type(error).__name__
                has_ended |= kind == "EOFHeaderError"
                if kind == "EOFHeaderError" or (kind == "EmptyHeaderError" and has_ended):
                    raise
                raise PuzzleError(
                    "the tar file is damaged, cut short or followed by other data, so puzzles may be missing"
                ) from None
            has_ended = False
            return header

    stream = io.BufferedReader(_Stream(document))
    with (
        damage_as_error("tar file"),
        tarfile.open(fileobj=stream, mode="r|", ignore_zeros=True, tarinfo=Header) as archive,
    ):
        while member := archive.next():
            check_member(member.size)
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, damage_as_error("tar member")(file.read)
            elif member.islnk() or member.issym():
                yield member.name, _refuse_link


def _refuse_link(_: int) -> bytes:
    raise NotAPuzzle("the tar member is a link to another file; unpack the archive first")


def check_member(size: int) -> None:
    if size > MAX_MEMBER:
        raise PuzzleError(f"an archive member unpacks to more than the limit of {MAX_MEMBER // MIB} MiB")


def parts_of(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
