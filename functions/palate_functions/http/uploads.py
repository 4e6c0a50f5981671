"""Extract an uploaded file from a request: the body itself, or the one file of a form."""

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header

from palate.common.errors import InvalidInputError

# Lambda accepts events of up to 6 MB, in which the body is base64-encoded.
MAX_FILE_BYTES = 4 * 1024 * 1024
_MAX_FORM_PARTS = 20
_MAX_CONTENT_TYPE_LENGTH = 300
_MULTIPART_MEDIA_TYPE = "multipart/form-data"
# Other form fields are ignored. Ignoring these would silently lose a like or a filter.
_QUERY_PARAMETER_NAMES = ("like", "limit", "course")
_UPLOAD_HINT = (
    "Send the photo itself as the body, as `curl --data-binary @photo.jpg` does, or in a form."
)


def extract_uploaded_file(body: bytes, content_type: str) -> bytes:
    """Return the only file of a multipart form, or `body` itself for any other `content_type`."""
    if not body or body.startswith(b"{"):
        raise InvalidInputError(_UPLOAD_HINT)
    media_type, options = parse_options_header(
        content_type[:_MAX_CONTENT_TYPE_LENGTH].encode(errors="replace")
    )
    boundary = options.get(b"boundary")
    if media_type != _MULTIPART_MEDIA_TYPE.encode() or not boundary:
        return body
    try:
        files = _parse_form_files(body, boundary)
    except FormParserError:
        raise InvalidInputError(
            f"The form is malformed, or has more than {_MAX_FORM_PARTS} fields. {_UPLOAD_HINT}"
        ) from None
    if len(files) != 1:
        raise InvalidInputError(f"The form has {len(files)} files, and needs one. {_UPLOAD_HINT}")
    return files[0]


def _parse_form_files(body: bytes, boundary: bytes) -> list[bytes]:
    files: list[bytes] = []

    def append_file(file: File) -> None:
        if len(files) == _MAX_FORM_PARTS:
            raise FormParserError(f"body has more than {_MAX_FORM_PARTS} files")
        file.file_object.seek(0)
        files.append(file.file_object.read())

    parser = FormParser(
        _MULTIPART_MEDIA_TYPE,
        on_field=_reject_query_parameter,
        on_file=append_file,
        boundary=boundary,
        # A diner's photo is never written to a temporary file.
        config={"MAX_MEMORY_FILE_SIZE": len(body), "MAX_FIELDS": _MAX_FORM_PARTS},
    )
    parser.write(body)
    parser.finalize()
    return files


def _reject_query_parameter(field: Field) -> None:
    name = (field.field_name or b"").decode("latin-1")
    if name.lower() in _QUERY_PARAMETER_NAMES:
        raise InvalidInputError(f"`{name}` goes in the address, as ?{name}=..., not in the form.")
