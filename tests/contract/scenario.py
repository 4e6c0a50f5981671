"""Run every `--json` command and every route once, on one local installation."""

import json
import time
from pathlib import Path

from tests.contract.commands import CommandRunner, run_command
from tests.contract.database import execute_sql, install_write_log
from tests.contract.inputs import SAMPLE_CATALOG, write_inputs
from tests.contract.internals import create_api
from tests.photos.images import generate_photo
from tests.stack.route_scenario import RouteScenario
from tests.support.backend import run_webhook_receiver

PHOTO_PATH = "photos/test/pizza/4.png"
LOCATION_OPTIONS = ("--lat", 48.7, "--lon", 9.1, "--time-zone", "UTC")


class Scenario:
    """Runs in `directory`, which must be the working directory, and leaves its files there."""

    def __init__(self, directory, model_directory):
        self.directory = directory
        self.data_directory = directory / "data"
        self.database_path = self.data_directory / "palate.db"
        self.restored_database_path = directory / "restored" / "palate.db"
        self.backup_path = directory / "backup.palate"
        self.commands = CommandRunner(self.data_directory)
        self.model_option = ("--photo-model", model_directory)
        self.api = create_api(PALATE_DATA=str(self.data_directory))
        self.webhook_requests = []
        # Contents by file name, for the files that a later step deletes.
        self.transient_files = {}

    def run_all(self):
        install_write_log(self.database_path)
        write_inputs()
        with run_webhook_receiver() as (url, self._received_requests):
            self.commands.run("webhooks send-to", url)
            self.secret = self.commands.run("webhooks secret")["secret"]
            self.key = self.commands.run("keys create", "--name", "test")["key"]
            tour = RouteScenario(self.api, self.key, self.secret, self._deliver_webhooks)
            self.commands.run("photo-model install", "--labels", "labels.txt", *self.model_option)
            tour.run_without_catalog()
            self._run_catalog_commands()
            tour.run_with_catalog()
        self._run_optional_requests()
        self._run_photo_commands()
        self._run_venue_commands()
        self._run_crowd_commands()
        self._run_evaluation_commands()
        self._run_backup_commands()

    def invoke_with_messages(self, function, bodies):
        """Pass `bodies` to `function` as an SQS event, and return the failed messages."""
        event_path = self.directory / "event.json"
        records = [{"messageId": "message", "body": body} for body in bodies]
        event_path.write_text(json.dumps({"Records": records}))
        options = ("--event", event_path, "--data", self.data_directory)
        output = run_command("invoke", function, *options)
        return json.loads(output.splitlines()[-1])["batchItemFailures"]

    def restore_copy(self, data_directory):
        """Restore the scenario's backup into `data_directory`."""
        self.commands.run("restore", self.backup_path, data_directory=data_directory)

    def _deliver_webhooks(self, count):
        rows = execute_sql(self.database_path, "SELECT body FROM documents WHERE pk = 'outbox'")
        assert not self.invoke_with_messages("beacon", [body for (body,) in rows])
        self.webhook_requests += [self._received_requests.get(timeout=5) for _ in range(count)]

    def _run_catalog_commands(self):
        run = self.commands.run
        run("catalog check", "small.jsonl")
        run("catalog check", "menu.csv")
        for name in ("catalog.jsonl", "changed.jsonl"):
            run("catalog import", name, "--vocabulary", "vocabulary.txt", *self.model_option)
        run("catalog rollback", "--yes")
        run("catalog rebuild")
        run("catalog map", "--cells", 2)

    def _run_optional_requests(self):
        """Write the fields and metrics that the tour leaves out."""
        limits = {"sodium_mg": {"max": 2000}}
        diner = self.api.create_diner(goals={"fat": "reduce"}, daily_limits=limits, avoid=["leek"])
        screen = diner.get("/quiz")
        for _ in range(3):
            time.sleep(0.11)  # A screen's duration is measured in tenths of a second.
            screen = diner.submit_answer(screen, [screen["dishes"][0]["id"]]).ok
        assert diner.call("POST", "/recommendations", {"search": "qqqq"}).ok["dishes"] == []
        assert diner.call("POST", "/plan", {"days": 1, "daily": {"calories": {"max": 2500}}}).ok
        assert diner.call("POST", "/photos?like=true", generate_photo("soup")).ok
        assert self.invoke_with_messages("beacon", ["not JSON"])

    def _run_photo_commands(self):
        run = self.commands.run
        run("photo", PHOTO_PATH, "logo.png", "absent.png", *self.model_option)
        run("photo-model train", "photos/train", *self.model_option)
        run("photo-model rollback")
        run("photo-model train", "photos/train", *self.model_option)

    def _run_venue_commands(self):
        run = self.commands.run
        hours = ("--hours", "Mon-Sun 00:00-23:59", "--served", "vegan=00:00-23:59")
        run("venues import", "menu.csv", "--id", "kiosk", *LOCATION_OPTIONS, *hours)
        run("venues list")
        run("venues menu", "kiosk")
        run("keys create", "--venue", "kiosk")
        run("keys list")

    def _run_crowd_commands(self):
        run = self.commands.run
        assert not run("train")["published"]
        refusal_path = self.data_directory / "files/crowd/refusal.json"
        self.transient_files["crowd/refusal.json"] = refusal_path.read_bytes()
        run("ratings import", "ratings.csv")
        assert run("train")["published"]
        run("recommend", "recommendations.jsonl", "--all", "--limit", 1)

    def _run_evaluation_commands(self):
        run, text_only = self.commands.run, "--no-photo-model"
        fm_arguments = ("few-ratings.csv", "--items", "items.csv", "--fold", 0)
        run("evaluate fm", *fm_arguments, "--iterations", 5)
        run("evaluate fm", *fm_arguments, "--paper")
        run("evaluate quiz", SAMPLE_CATALOG, text_only, "--diners", 2)
        run(
            "evaluate quiz", SAMPLE_CATALOG, text_only, "--ratings", "quiz-ratings.csv", "--fold", 0
        )
        run("evaluate photos", "photos", *self.model_option)

    def _run_backup_commands(self):
        run, restored_directory = self.commands.run, self.restored_database_path.parent
        run("backup", self.backup_path)
        create_api(PALATE_DATA=str(restored_directory))
        install_write_log(self.restored_database_path)
        self.restore_copy(restored_directory)
        run("prune")
        for name in ("export.csv", "export.jsonl"):
            run_command("catalog", "export", Path(name), "--data", self.data_directory)
