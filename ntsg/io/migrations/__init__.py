"""Files of earlier formats, as today's. No module outside this package knows what they held.

Each module here takes the contents of one format to those of the next.
"""

from ntsg.errors import BadFileError
from ntsg.io.container import MappedFile
from ntsg.io.migrations import version_1, version_2
from ntsg.io.migrations.version_2 import Contents, upgraded_model

RELEASES = {1: "0.1.0", 2: "0.2.0"}  # the release that wrote each format

__all__ = ["Contents", "read_earlier", "upgraded_model"]


def read_earlier(file: MappedFile) -> Contents:
    kind, version = file.entry["kind"], file.entry["version"]
    if kind == "checkpoint":
        release = RELEASES[version]
        raise BadFileError(
            f"{file.path} is a checkpoint of ntsg {release}, which this release cannot resume; "
            f"finish that run with {release}, or give checkpoint= (--checkpoint) an empty folder"
        )
    if version == 1:
        description, arrays = version_1.upgraded(file)
        contents = Contents(description, arrays, arrays.__getitem__)
    else:
        file.check_header()
        contents = Contents(dict(file.entry["description"]), file.unchecked, file.checked)
    if kind == "tagging":
        return version_2.upgraded_tagging(contents)
    return upgraded_model(contents)
