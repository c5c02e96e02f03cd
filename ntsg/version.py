"""The release, for the command line and for pages that are cited."""

__version__ = "0.3.0"
