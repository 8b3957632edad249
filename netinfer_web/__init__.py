"""What the pages share: the app, forms, jobs, access and the server."""

from pathlib import Path

# A wheel keeps pages/ and assets/ inside this package, and a checkout keeps them beside it.
_here = Path(__file__).parent
HOME = _here if (_here / "assets").is_dir() else _here.parent
if _here != HOME:
    __path__.append(str(HOME))
