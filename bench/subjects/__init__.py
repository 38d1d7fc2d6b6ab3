"""Each module here is a subject: its `measure(site)` yields figures. A new file needs no registration."""
