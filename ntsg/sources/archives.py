"""The files in a zip or tar archive, read where they are."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from ntsg.sources.formats import NotTextError
from ntsg.sources.streams import Stream, blaming

Member = tuple[str, IO[bytes]]  # open only until the next is asked for


def zip_members(stream: Stream) -> Iterator[Member]:
    """In sorted order, as a folder's files."""
    from zipfile import ZipFile

    with ExitStack() as stack:
        with blaming(stream.label):
            archive = stack.enter_context(ZipFile(stack.enter_context(stream.rewound())))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise NotTextError(
                f"{stream.label} is an office document or an e-book, which ntsg does not read"
            )
        with blaming(stream.label):
            for member in sorted(archive.infolist(), key=lambda found: found.filename.split("/")):
                if not member.is_dir():
                    with archive.open(member) as file:
                        yield member.filename.replace("\\", "/"), file


def tar_members(stream: Stream) -> Iterator[Member]:
    """In the archive's own order, since it can be read only from its beginning."""
    import tarfile

    with blaming(stream.label), tarfile.open(fileobj=stream, mode="r|") as archive:
        while member := archive.next():
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file
            archive.members.clear()  # type: ignore[attr-defined]  # or it would keep them all
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("the archive has no end")
    deque(stream.parts(), maxlen=0)  # a compression's checksum comes last
