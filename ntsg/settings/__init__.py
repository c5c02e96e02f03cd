"""What the user asked for, what was resolved from it, and the constants that a model keeps."""

from ntsg.settings.constants import Constants
from ntsg.settings.keywords import Keywords, takes_settings
from ntsg.settings.options import FILE_SETTINGS, TOPIC_SETTINGS, Settings
from ntsg.settings.reading import DEFAULT_READING, Reading
from ntsg.settings.resolved import Resolved

__all__ = [
    "DEFAULT_READING",
    "FILE_SETTINGS",
    "TOPIC_SETTINGS",
    "Constants",
    "Keywords",
    "Reading",
    "Resolved",
    "Settings",
    "takes_settings",
]
