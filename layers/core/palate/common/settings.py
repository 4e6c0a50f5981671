"""The typed settings that environment variables configure.

Every function imports this module first, so it depends on neither pydantic nor numpy.
"""

from collections.abc import Mapping
from pathlib import Path

from palate.common.errors import InvalidInputError

DEFAULT_OPEN_SIGN_UP = True
DEFAULT_IDLE_DAYS = 365
DEFAULT_PHOTOS_PER_DINER = 100
DEFAULT_PHOTOS_PER_DAY = 10_000


class Settings:
    """A typed, read-only view of an environment such as `os.environ`.

    A variable is validated when its property is read, so an invalid value fails only the code that
    uses it. The `InvalidInputError` names the variable.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment

    @property
    def is_lambda(self) -> bool:
        """Whether the process runs on AWS Lambda."""
        return "AWS_LAMBDA_FUNCTION_NAME" in self._environment

    @property
    def table_name(self) -> str | None:
        """The DynamoDB table, or None for a local installation."""
        return self._environment.get("PALATE_TABLE")

    @property
    def bucket_name(self) -> str:
        """The S3 bucket. Required if `table_name` is set."""
        return self._get_required("PALATE_BUCKET")

    @property
    def data_directory(self) -> Path:
        """The directory of a local installation. Required unless `table_name` is set."""
        return Path(self._get_required("PALATE_DATA"))

    @property
    def cache_directory(self) -> Path | None:
        """The directory for downloaded models, or None for the user's cache directory."""
        directory = self._environment.get("PALATE_CACHE_DIR")
        return Path(directory) if directory else None

    @property
    def engine_name(self) -> str | None:
        """The preference engine, or None for the default one."""
        return self._environment.get("PALATE_ENGINE")

    @property
    def webhook_queue_url(self) -> str | None:
        """The SQS queue for outgoing webhooks, or None to queue them in the document store."""
        return self._environment.get("PALATE_WEBHOOK_QUEUE") or None

    @property
    def photo_queue_url(self) -> str | None:
        """The SQS queue for photo embedding tasks, or None if there is none."""
        return self._environment.get("PALATE_PHOTO_QUEUE") or None

    @property
    def open_sign_up(self) -> bool:
        """Whether a diner can be created without an operator key."""
        value = self._environment.get("PALATE_OPEN_SIGN_UP", str(DEFAULT_OPEN_SIGN_UP)).lower()
        if value not in ("true", "false"):
            raise InvalidInputError(f"PALATE_OPEN_SIGN_UP is {value!r}. Give true or false.")
        return value == "true"

    @property
    def idle_days(self) -> int:
        """The number of days for which an inactive anonymous diner is kept. 0 disables expiry."""
        value = self._environment.get("PALATE_IDLE_DAYS", str(DEFAULT_IDLE_DAYS))
        if not value.isdecimal():
            raise InvalidInputError(f"PALATE_IDLE_DAYS is {value!r}. Give a number of days, or 0.")
        return int(value)

    @property
    def photos_per_diner(self) -> int:
        """The maximum number of photos that one diner can upload in a day."""
        return self._parse_count("PALATE_PHOTOS_PER_DINER", DEFAULT_PHOTOS_PER_DINER)

    @property
    def photos_per_day(self) -> int:
        """The maximum number of photos that all diners together can upload in a day."""
        return self._parse_count("PALATE_PHOTOS_PER_DAY", DEFAULT_PHOTOS_PER_DAY)

    def _get_required(self, name: str) -> str:
        if name not in self._environment:
            raise KeyError(f"the environment variable {name} must be set")
        return self._environment[name]

    def _parse_count(self, name: str, default: int) -> int:
        value = self._environment.get(name, str(default))
        if not value.isdecimal():
            raise InvalidInputError(f"{name} must be a whole number, not {value!r}.")
        return int(value)
