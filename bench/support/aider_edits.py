"""Applies replies with Aider's own parser and matcher. Reads a JSON file of cases, and prints each text and time."""

import json
import sys
import time

from aider.coders.editblock_coder import find_original_update_blocks, replace_most_similar_chunk


def apply(name, text, reply):
    try:
        blocks = [block for block in find_original_update_blocks(reply, valid_fnames=[name]) if block[0]]
    except ValueError:
        return None
    for path, search, replace in blocks:
        text = replace_most_similar_chunk(text, search, replace) if path == name else None
        if text is None:
            return None
    return text if blocks else None


results = []
with open(sys.argv[1], encoding="utf-8") as cases:
    for case in json.load(cases):
        started = time.perf_counter()
        text = apply(case["name"], case["before"], case["reply"])
        results.append({"text": text, "ms": (time.perf_counter() - started) * 1000})
print(json.dumps(results))
