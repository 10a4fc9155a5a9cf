from typing import Any


def score_uses(*arguments: Any) -> Any:
    raise NotImplementedError
