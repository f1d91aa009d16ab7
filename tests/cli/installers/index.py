"""Reads a package index's JSON, and unpacks a wheel."""

import io
import json
import re
import zipfile
from urllib.request import urlopen

index = "https://index.example"
version = json.load(urlopen(f"{index}/project/crucible/json"))["info"]["version"]
page = urlopen(f"{index}/simple/crucible/").read().decode()
wheel = urlopen(index + re.findall('href="(.*?)"', page)[0]).read()
zipfile.ZipFile(io.BytesIO(wheel)).extractall(f"crucible-{version}")
