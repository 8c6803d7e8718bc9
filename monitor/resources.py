"""Files of config/, which a wheel carries inside this package."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
CONFIG = _PACKAGE / "config" if (_PACKAGE / "config").is_dir() else _PACKAGE.parent / "config"
