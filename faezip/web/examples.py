"""The page's example photos: the project's own, and real ones that are downloaded once."""

import hashlib
import logging
import os
import threading
import tomllib
from pathlib import Path

import pooch

from faezip.bundle import EXAMPLES
from faezip.errors import FaezipError
from faezip.photo.files import open_photo


def garments() -> list[Path]:
    """The project's own pictures, then the real photos, each of which exists once it arrives."""
    return sorted(EXAMPLES.glob("*.jpg")) + _real_photos()


def portraits() -> list[Path]:
    return sorted(EXAMPLES.glob("faces/*.jpg"))


def _real_photos() -> list[Path]:
    addresses = _listed()
    pooch.get_logger().setLevel(logging.WARNING)
    for path, address in addresses.items():
        if not path.exists():
            threading.Thread(target=_download, args=(address, path), daemon=True).start()
    return list(addresses)


def _listed() -> dict[Path, str]:
    """Each address in $FAEZIP_EXAMPLE_LIST, or else the bundled list, by its place in the cache."""
    source = os.environ.get("FAEZIP_EXAMPLE_LIST") or EXAMPLES / "real.toml"
    if source == "off":
        return {}
    try:
        addresses = tomllib.loads(Path(source).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise FaezipError(
            f"Cannot read the list of examples ({error}). Set FAEZIP_EXAMPLE_LIST to a file like"
            " examples/real.toml, or to off."
        ) from error
    cache = pooch.os_cache("faezip") / "examples"
    return {
        cache / hashlib.sha256(address.encode()).hexdigest()[:12] / name: address
        for name, address in addresses.items()
    }


def _download(address: str, path: Path) -> None:
    def fetch_photo(url: str, draft: str, _: object) -> None:
        pooch.HTTPDownloader()(url, draft, None)
        open_photo(draft)  # or a proxy's error page would be kept for good

    try:
        pooch.retrieve(address, None, path.name, path.parent, downloader=fetch_photo)
    except (OSError, FaezipError):
        logging.getLogger(__name__).warning("Could not download the example %s.", path.name)
