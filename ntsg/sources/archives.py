"""The files in a zip or tar archive, which are read without unpacking it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import IO, Any

from ntsg.sources.formats import NotTextError
from ntsg.sources.streams import READ_BYTES, Stream, naming_errors

# A member's path, and its content, which is open only until the next member is asked for.
# A link or a device has no content.
Member = tuple[str, IO[bytes] | None]

_UTF8_FLAG = 0x800


def zip_members(stream: Stream) -> Iterator[Member]:
    """The members in sorted order, as a folder's files are read."""
    from zipfile import ZipFile

    with ExitStack() as stack:
        with naming_errors(stream.label):
            archive = stack.enter_context(ZipFile(stack.enter_context(stream.seekable_file())))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise NotTextError(
                f"{stream.label} is an office document or an e-book, which ntsg does not read"
            )
        with naming_errors(stream.label):
            for member in sorted(archive.infolist(), key=lambda found: _zip_path(found).split("/")):
                # Opening a folder's entry too checks its name against the archive's second copy.
                with archive.open(member) as file:
                    if not member.is_dir():
                        yield _zip_path(member), file


def _zip_path(member: Any) -> str:
    """macOS and Linux write names in UTF-8 without setting the flag that says so."""
    path = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            path = path.encode("cp437").decode("utf-8")
    return path.replace("\\", "/")


def tar_members(stream: Stream) -> Iterator[Member]:
    """The members in the archive's own order, since it can be read only from its beginning."""
    import tarfile

    class CheckedHeader(tarfile.TarInfo):
        """`tarfile` takes any bad header after the first for the archive's end. This raises."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
            try:
                return super().fromtarfile(archive)
            except tarfile.EOFHeaderError:  # type: ignore[attr-defined]  # the real end
                raise
            except tarfile.HeaderError as error:
                raise tarfile.ReadError(f"a member's header is bad ({error})") from None

    with (
        naming_errors(stream.label),
        tarfile.open(fileobj=stream, mode="r|", tarinfo=CheckedHeader) as archive,
    ):
        while member := archive.next():
            if not member.isdir():
                yield member.name, archive.extractfile(member) if member.isfile() else None
            archive.members.clear()  # type: ignore[attr-defined]  # or it would keep them all
        # A header that was overwritten with zeros looks like the end, but data follows it.
        # Reading on also reaches the checksum that ends a compressed archive.
        while rest := archive.fileobj.read(READ_BYTES):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("more data follows what looks like the archive's end")


ARCHIVE_READERS: dict[str, Callable[[Stream], Iterator[Member]]] = {
    "zip": zip_members,
    "tar": tar_members,
}
