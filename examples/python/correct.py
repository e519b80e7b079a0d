"""Passes: the key is made once for each order, and every attempt carries it."""

import json
import os
import random
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def place(reference):
    body = json.dumps({"amount_cents": 1200, "reference": str(reference)}).encode()
    headers = {
        "Authorization": "Bearer " + os.environ["RETRYLAB_TOKEN"],
        "Idempotency-Key": str(uuid.uuid4()),
    }
    request = Request(os.environ["RETRYLAB_URL"] + "/orders", body, headers)
    for attempt in range(20):
        pause = random.uniform(0.5, 1) * min(2, 0.2 * 2**attempt)
        try:
            with urlopen(request, timeout=1) as response:
                return json.load(response)["id"]  # only a whole body confirms
        except HTTPError as refusal:
            if refusal.code < 500 and refusal.code not in (408, 425, 429) and "Retry-After" not in refusal.headers:
                print(f"reference {reference}: {refusal}", file=sys.stderr)
                return None  # a repeat would be refused too
            pause += int(refusal.headers.get("Retry-After", 0))
        except (OSError, HTTPException):
            pass  # no answer: the order may or may not be there, and the key makes asking safe
        time.sleep(pause)
    print(f"reference {reference} is not confirmed", file=sys.stderr)


with ThreadPoolExecutor(32) as pool:
    list(pool.map(place, range(1, int(os.environ["RETRYLAB_COUNT"]) + 1)))
