"""Results that are kept as they come, so that a long section can be resumed."""

import json
import sys

from tests.benchmarks.timing import print_header, print_row


class Records:
    """A file of JSON lines, each a key and its result. Without a path, nothing is kept."""

    def __init__(self, path):
        self.path = path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.results = dict(map(json.loads, lines))

    def get(self, key, measure, *arguments):
        if key not in self.results:
            self.results[key] = measure(*arguments)
            print(key, self.results[key], file=sys.stderr)
            if self.path:
                with self.path.open("a") as file:
                    print(json.dumps([key, self.results[key]]), file=file)
        return self.results[key]


def print_table(header, rows):
    print_header(*header)
    for row in rows:
        print_row(*row)
