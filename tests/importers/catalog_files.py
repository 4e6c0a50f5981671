"""Helpers that write test catalogs to files."""

import csv
import io
import json
import zipfile

import openpyxl


def save_content(path, content):
    """Write `content`. A name without a suffix is a directory; `content` is keyed by file name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix:
        path.write_bytes(encode_content(path.name, content))
    else:
        for name, inner in content.items():
            save_content(path / name, inner)
    return path


def encode_content(name, content):
    if isinstance(content, bytes | str):
        return content.encode() if isinstance(content, str) else content
    output = io.BytesIO()
    match name.rpartition(".")[2]:
        case "json":
            return json.dumps(content).encode()
        case "jsonl":
            return "\n".join(map(json.dumps, content)).encode()
        case "csv":
            return format_delimited(content).encode()
        case "zip":
            with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
                for inner, member in content.items():
                    archive.writestr(inner, encode_content(inner, member))
        case "xlsx":
            build_workbook(content).save(output)
    return output.getvalue()


def format_delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def build_workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book
