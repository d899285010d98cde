"""Makes each trial's edits on the data that Python reads, and prints the trials whose result differs."""
import json
import re
import sys
import tomllib

import yaml


def jsonc(text):
    for noise in r"//[^\n]*|/\*.*?\*/", r",(?=\s*[\]}])":
        text = re.sub(r'("(?:\\.|[^"\\])*")|' + noise, lambda m: m[1] or "", text, flags=re.S)
    return json.loads(text) if text.strip() else None


def load(text):
    data = {"json": jsonc, "yaml": yaml.safe_load, "toml": tomllib.loads}[sys.argv[1]](text.removeprefix("\ufeff"))
    # Through JSON, so that no two values are the same object.
    return {} if data is None else json.loads(json.dumps(data, default=repr))


def edit(data, path, value):
    """Gives data with a JSON value at the path; an empty one removes it."""
    if not path:
        return json.loads(value)
    if data is None and value:
        data = [] if path[0] == "0" else {}
    if isinstance(data, list) and path[0].isdigit():
        key = int(path[0])
        found = key < len(data)
    else:
        key = path[0]
        found = isinstance(data, dict) and key in data
    if found and not value and len(path) == 1:
        del data[key]
    elif found:
        data[key] = edit(data[key], path[1:], value)
    elif value and isinstance(data, list):
        data.append(edit(None, path[1:], value))
    elif value:
        data[key] = edit(None, path[1:], value)
    return data


for trial in json.load(sys.stdin):
    wanted = load(trial["Before"])
    for change in trial["Edits"]:
        wanted = edit(wanted, change["Path"], change["Value"])
    try:
        got = json.dumps(load(trial["After"]), sort_keys=True)
    except Exception as error:
        got = error
    if got != json.dumps(wanted, sort_keys=True):
        print(trial["Before"], trial["Edits"], trial["After"], got, wanted, sep="\n-----\n")
        sys.exit(1)
