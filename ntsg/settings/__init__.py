"""What the user asked for, what was resolved from it, and the constants that a model keeps."""

from ntsg.settings.constants import Constants
from ntsg.settings.declaration import Trait
from ntsg.settings.keywords import takes_keywords_of
from ntsg.settings.options import Settings
from ntsg.settings.reading import DEFAULT_READING, FILE_SETTINGS, Reading
from ntsg.settings.resolved import Resolved

__all__ = [
    "DEFAULT_READING",
    "FILE_SETTINGS",
    "Constants",
    "Reading",
    "Resolved",
    "Settings",
    "Trait",
    "takes_keywords_of",
]
