"""Loads the sample events and substitutes their placeholders."""

import json
import re

from palate.repositories.operator_keys import create_key
from palate_batch.photos.model import SiglipModel
from tests.support.template import ROOT


def list_event_files(function):
    """List event files, except separately tested third-party ones that need more than a token."""
    paths = sorted(ROOT.glob(f"events/{function}-*.json"))
    assert paths, f"events/ has no sample for the {function} function."
    return [path for path in paths if not re.search("owntracks|signed|amazon", path.stem)]


def render_event(path, api, photo_model=None):
    """Render an event for a new diner of `api`, whose quiz is started if there are dishes."""
    diner, text = api.create_diner(), path.read_text()
    diner.call("GET", "/quiz")
    is_operators = path.stem.startswith(("admin", "console"))
    token = create_key(api.app_context.documents, "", 0).text if is_operators else diner.token
    if photo_model:
        text = text.replace(SiglipModel(None, print).name, photo_model.name)
    return json.loads(text.replace("DINER_ID", diner.id).replace("TOKEN", token))
