#!/usr/bin/python3
"""The smallest shop: every page greets, and fails if the database does not answer."""
import json
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer

with open("/etc/shop.json") as file:
    config = json.load(file)


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        answer = subprocess.run(
            ["/usr/bin/psql", "-h", config["db"]["host"], "-Atc", "select current_database()"],
            env={"PGPASSWORD": config["db"]["password"]},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.send_response(200 if answer.returncode == 0 else 503)
        self.end_headers()
        self.wfile.write(f"{config['greeting']}. Database: {answer.stdout}".encode())


HTTPServer((config["address"], 8080), Page).serve_forever()
