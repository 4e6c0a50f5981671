"""A beacon's identity, however it is spelt.

iBeacon has a 16-byte UUID, a major and a minor. AltBeacon has 20 bytes, which scanners show as just
those three parts. Eddystone-UID has a 10-byte namespace and a 6-byte instance.
"""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from palate.common.base_models import FrozenModel

_SEPARATOR_PATTERN = re.compile(r"^(urn:uuid:|0x)|[\s:{}-]")
_INVALID_FORMAT_MESSAGE = (
    "Give a beacon's uuid (32 hex digits), major and minor; its namespace (20 digits) and instance "
    "(12); or its whole id (40 or 32)"
)


def _normalize_hex(text: Any) -> Any:
    return _SEPARATOR_PATTERN.sub("", text.strip().lower()) if isinstance(text, str) else text


def _parse_hex_number(text: Any) -> Any:
    return int(text, 16) if isinstance(text, str) and text.lower().startswith("0x") else text


_HexString = Annotated[
    str, StringConstraints(pattern=r"^[0-9a-f]{1,40}$"), BeforeValidator(_normalize_hex)
]
_UInt16 = Annotated[int, Field(ge=0, le=0xFFFF), BeforeValidator(_parse_hex_number)]


class Beacon(FrozenModel):
    """A beacon's identity: `uuid`, `major` and `minor`; `namespace` and `instance`; or `id`."""

    uuid: _HexString | None = Field(
        default=None, description="The 32 hex digits of an iBeacon or AltBeacon."
    )
    major: _UInt16 | None = Field(default=None, description="The major number that goes with uuid.")
    minor: _UInt16 | None = Field(default=None, description="The minor number that goes with uuid.")
    namespace: _HexString | None = Field(
        default=None, description="The 20 hex digits of an Eddystone-UID namespace."
    )
    instance: _HexString | None = Field(
        default=None, description="The 12 hex digits of an Eddystone-UID instance."
    )
    id: _HexString | None = Field(
        default=None, description="The whole identity, as 40 or 32 hex digits."
    )
    type: Literal["ibeacon", "eddystone", "altbeacon"] | None = Field(
        None, exclude=True, description="The beacon's protocol, which is ignored."
    )

    @model_validator(mode="after")
    def _validate_format(self) -> Self:
        parts = (self.uuid, self.major, self.minor, self.namespace, self.instance, self.id)
        shape = tuple(len(part) if isinstance(part, str) else part is not None for part in parts)
        eddystone, whole = (0, 0, 0, 20, 12, 0), [(0, 0, 0, 0, 0, digits) for digits in (32, 40)]
        if shape not in ((32, 1, 1, 0, 0, 0), eddystone, *whole):
            raise ValueError(_INVALID_FORMAT_MESSAGE)
        return self

    @property
    def key(self) -> str:
        """The bytes that the beacon transmits, in hex."""
        if self.uuid:
            return f"{self.uuid}{self.major:04x}{self.minor:04x}"
        return self.id or f"{self.namespace}{self.instance}"

    @classmethod
    def parse(cls, text: str) -> "Beacon":
        """Parse `UUID/major/minor`, or a whole id."""
        if parts := re.fullmatch(r"(.{32,}?)[/:, ]+(\d{1,5})[/:, ]+(\d{1,5})", text.strip()):
            uuid, major, minor = parts.groups()
            if len(_normalize_hex(uuid)) == 32:
                return Beacon(uuid=uuid, major=int(major), minor=int(minor))
        return Beacon(id=text.replace("/", ""))
