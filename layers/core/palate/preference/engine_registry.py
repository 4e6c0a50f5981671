"""The engines that a deployment can choose from."""

from collections.abc import Callable

from palate.common.errors import InvalidInputError
from palate.preference.bayesian import BayesianEngine
from palate.preference.engine import PreferenceEngine
from palate.preference.yum_me import YumMeEngine

_ENGINES: dict[str, Callable[[], PreferenceEngine]] = {
    "palate": BayesianEngine,
    "yum-me": YumMeEngine,
}
DEFAULT_ENGINE = "palate"


def create_engine(name: str) -> PreferenceEngine:
    """Create the engine called `name`, or raise `InvalidInputError` if there is none."""
    if name not in _ENGINES:
        raise InvalidInputError(f"There is no engine {name!r}. Choose from: {', '.join(_ENGINES)}.")
    return _ENGINES[name]()
