"""Makes one POST with requests. The argument is the setup: default, retry or post."""

import os
import sys

import requests
from requests.adapters import HTTPAdapter, Retry

setup = sys.argv[1]
session, timeout = requests.Session(), None
if setup != "default":
    retry = Retry(3, backoff_factor=0.5, status_forcelist=[429, 500, 502, 503, 504])
    if setup == "post":
        retry = retry.new(allowed_methods=None)
    session.mount("http://", HTTPAdapter(max_retries=retry))
    timeout = 5
session.post(os.environ["RETRYLAB_URL"] + "/v1/charges", json={"amount": 1200}, timeout=timeout)
