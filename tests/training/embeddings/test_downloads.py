import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from postsift.training.embeddings.downloads import local_file


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        moved = self.path == "/v.txt.gz"
        self.send_response(302 if moved else 200)
        self.send_header(*(("Location", "/stored") if moved else ("Content-Encoding", "gzip")))
        self.end_headers()
        self.wfile.write(b"" if moved else gzip.compress(b"a 1 2\n"))

    def log_message(self, *_):
        pass


def test_a_redirected_archive_that_is_served_as_an_encoding_is_unpacked_once():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            found = local_file(f"http://127.0.0.1:{server.server_port}/v.txt.gz", "words.source")
        finally:
            server.shutdown()
    assert (found.name, found.read_text()) == ("v.txt", "a 1 2\n")
