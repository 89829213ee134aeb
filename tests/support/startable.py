"""A stand-in for a closed app that the daemon may wake."""


class Startable:
    """Lets the bus start org.example.NAME, which only counts its starts."""

    def __init__(self, desktop, name):
        self._file = desktop.root / f"started-{name}"
        self._file.touch()
        desktop.add_service(f"org.example.{name}", "/bin/sh", "-c", f"echo >>{self._file}; exit 1")

    @property
    def starts(self):
        return len(self._file.read_text())
