"""The files that ntsg writes: their declared contents, their checks, and safe replacement."""
