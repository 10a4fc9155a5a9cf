"""The model that comes with the package."""

import logging
from pathlib import Path

from fastajl.io.outputs import Location

log = logging.getLogger(__name__)

DEFAULT, ENGLISH = "model.h5", "en"
ENGLISH_FILE = Path(__file__).parent.parent / "data" / "en.h5"


def path_of(model: Location) -> Location:
    """A file of the user's that is named "en" comes first."""
    return ENGLISH_FILE if model == ENGLISH and not Path(ENGLISH).is_file() else model


def default_model() -> str:
    if Path(DEFAULT).exists():
        return DEFAULT
    log.warning(f"there is no {DEFAULT} here, so the ready English model is used (-m {ENGLISH})")
    return ENGLISH
