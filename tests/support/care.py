"""Provides a dietitian who has accepted a diner's invitation."""

from dataclasses import dataclass

from tests.support.api import DinerClient


@dataclass
class DietitianClient:
    id: str
    name: str
    token: str
    # Calls the diner's routes with the dietitian's token.
    client: DinerClient

    def call(self, method, path="", body=None):
        return self.client.api.call(method, f"/v1/dietitians/{self.id}{path}", body, self.token)

    def list_client_names(self):
        return [client["name"] for client in self.call("GET", "/clients").ok["clients"]]

    def limit(self, **restrictions):
        return self.client.call("PUT", "/restrictions", restrictions).ok


def create_invitation(diner, client_name="Sam"):
    return diner.call("POST", "/grants", {"client_name": client_name}).ok["code"]


def create_dietitian(diner, name="Dr Rao", client_name="Sam"):
    code = create_invitation(diner, client_name)
    account = diner.api.call("POST", "/v1/dietitians", {"name": name}, code).ok
    return DietitianClient(**account, client=DinerClient(diner.api, diner.id, account["token"]))
