"""Provides a mock operator backend that receives Palate's webhooks."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from queue import Queue
from threading import Thread


@contextmanager
def run_webhook_receiver():
    """Yield the receiver's address, and a queue of the received bodies and headers."""
    taken = Queue()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            taken.put((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hook", taken
        finally:
            server.shutdown()
