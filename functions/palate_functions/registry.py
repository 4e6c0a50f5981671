"""All the functions, for the local gateway and the OpenAPI document. Lambda loads only one."""

from palate_functions import (
    admin,
    beacon,
    care,
    console,
    diners,
    embedding,
    nutrients,
    plans,
    quiz,
    retention,
    study,
    web,
)
from palate_functions.http.base_resolver import BaseResolver

FUNCTIONS: dict[str, BaseResolver] = {
    "quiz": quiz.handler,
    "nutrients": nutrients.handler,
    "embedding": embedding.handler,
    "beacon": beacon.handler,
    "plans": plans.handler,
    "study": study.handler,
    "care": care.handler,
    "diners": diners.handler,
    "admin": admin.handler,
    "console": console.handler,
    "retention": retention.handler,
    "web": web.handler,
}


def find_resolver(path: str) -> BaseResolver:
    """Return the resolver that has a route for `path`, or else that of the web function."""
    for function in FUNCTIONS.values():
        if any(route.rule.match(path) for route in function.routes):
            return function
    return web.handler
