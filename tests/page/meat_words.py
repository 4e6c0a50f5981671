"""Names of meat and fish, listed independently of the vocabulary to avoid shared omissions."""

import re

_MEAT = re.compile(
    r"\b(anchov\w+|bacon|beef|chicken|chorizo|clams?|cod|crabs?|duck|fish|gelatine?|ham|lamb|lard"
    r"|lobster|mussels|pancetta|pork|prawns?|prosciutto|salmon|sausages?|scallops|shrimp|steaks?"
    r"|tuna|turkey|veal|worcestershire)\b(?!'s lettuce)",
    re.IGNORECASE,
)


def with_meat(lines):
    return list(filter(_MEAT.search, lines))
