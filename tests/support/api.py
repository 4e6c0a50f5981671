"""Calls the real handlers with API Gateway events, without a server."""

import json
from dataclasses import dataclass

from palate_cli.gateway import build_http_event, decode_response_body
from palate_functions.registry import find_resolver


@dataclass
class ApiResponse:
    status: int
    headers: dict
    content: bytes

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def ok(self):
        assert self.status < 300, self.content
        return self.json if self.content else None

    def expect_problem(self, status):
        """Assert that the response is a problem document with `status`, and return its `detail`."""
        assert self.status == self.json["status"] == status, self.content
        assert self.headers["Content-Type"] == "application/problem+json"
        return self.json["detail"]


class Api:
    def __init__(self, app_context):
        self.app_context = app_context

    def call(self, method, path, body=None, token=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self.send(method, path, headers, b"" if body is None else content)

    def send(self, method, path, headers, content):
        event = build_http_event(method, path, headers.items(), content)
        response = find_resolver(event["rawPath"]).handle(event, self.app_context)
        return ApiResponse(
            response["statusCode"], response["headers"], decode_response_body(response)
        )

    def create_diner(self, **profile):
        diner = DinerClient(self, **self.call("POST", "/v1/diners", {}).ok)
        if profile:
            diner.update_profile(**profile)
        return diner


class HttpApi(Api):
    """An `Api` that sends requests through an `httpx.Client`."""

    def __init__(self, client):
        self.client = client

    def send(self, method, path, headers, content):
        response = self.client.request(method, path, headers=headers, content=content)
        return ApiResponse(response.status_code, response.headers, response.content)


@dataclass
class DinerClient:
    api: Api
    id: str
    token: str

    def call(self, method, path="", body=None):
        return self.api.call(method, f"/v1/diners/{self.id}{path}", body, self.token)

    def get(self, path):
        return self.call("GET", path).ok

    def update_profile(self, **profile):
        return self.call("PATCH", "/profile", profile).ok

    def submit_answer(self, screen, liked=()):
        return self.call("POST", "/quiz/answers", {"step": screen["step"], "liked": list(liked)})

    def complete_quiz(self, likes=lambda dish: False):
        """Answer every quiz question, and return the screens."""
        screens, screen = [], self.get("/quiz")
        while not screen["done"]:
            screens.append(screen)
            assert len(screens) <= 15
            screen = self.submit_answer(screen, [d["id"] for d in screen["dishes"] if likes(d)]).ok
        return screens

    def get_recommended_ids(self, query="limit=500"):
        return [dish["id"] for dish in self.get(f"/recommendations?{query}")["dishes"]]
