"""claimwatch's one public import. The packages `monitor` and `trainer` are private."""

from importlib.metadata import version

__all__ = ["__version__"]
__version__ = version("claimwatch")
