"""Everything public, as one promise a line. An addition adds lines; a removal or a change loses one."""

import builtins
import dataclasses
import inspect
import math
import re
from typing import get_args

import nonobatch
from nonobatch.cluster.status import State
from nonobatch.collection.sql import NAMED_QUERIES
from nonobatch.editorial.explain import RULES
from nonobatch.editorial.grading import GRADES
from nonobatch.formats.registry import _ALIASES, READERS
from nonobatch.formats.writing import _EXTENSIONS, WRITERS
from nonobatch.proofs.models import MODELS
from nonobatch.results.schema import TABLES, VERDICTS, arrow_schema
from nonobatch.server.app import build_app
from nonobatch.service.convert import EXPORTS
from nonobatch.solver.attempt import ENGINES
from tests.release import outputs
from tests.release.command_line import commands
from tests.release.sources import FIXTURES, PACKAGES, ROOT

SNAPSHOT = FIXTURES / "public.txt"
# A range is recorded as those of these that lie in it, so that widening one breaks no promise.
TRIAL_NUMBERS = (-1, 0, 1, 254, 65_535, 1_000_000)


def current():
    lines = {line for name in nonobatch.__all__ for line in of_object(name, getattr(nonobatch, name))}
    lines |= {line for command in commands() for line in of_command(command)}
    lines |= {f"column {table}.{each.name}: {each.type}" for table in TABLES for each in arrow_schema(table)}
    lines |= set(of_http(build_app().openapi()))
    lines |= {f"header {name}" for name in _in_server(r'"(Nonobatch-[\w-]+)"')}
    lines |= {f"metric {name}" for name in documented_metrics()}
    vocabulary = {
        "verdict": VERDICTS,
        "engine": ENGINES,
        "format": READERS | _ALIASES,
        "query": NAMED_QUERIES,
    }
    vocabulary |= {
        "output format": [*WRITERS, *MODELS, *EXPORTS.values()],
        "grade": GRADES,
        "rule": RULES,
        "state": get_args(State),
    }
    lines |= {f"output extension {extension} is {format}" for extension, format in _EXTENSIONS.items()}
    for kind, names in vocabulary.items():
        lines |= {f"{kind} {name}" for name in names}
    for file in (file for package in PACKAGES for file in (ROOT / package).rglob("*.py")):
        lines |= {f"variable {name}" for name in re.findall(r'"(NONOBATCH_\w+)"', file.read_text())}
    return lines | {line for name, value in outputs.samples() for line in of_json(name, value)}


def recorded():
    return set(SNAPSHOT.read_text().splitlines())


def broken(earlier, now):
    """The earlier promises that no longer hold. To need less than before breaks none."""

    def needs(line):
        subject, _, names = line.partition(" needs only: ")
        return subject, set(names.split(", ")) - {"nothing"}

    needed = dict(needs(line) for line in now if " needs only: " in line)

    def needs_no_more(line):
        subject, names = needs(line)
        return subject in needed and needed[subject] <= names

    return sorted(line for line in earlier - now if not (" needs only: " in line and needs_no_more(line)))


def of_object(name, thing):
    if not inspect.isclass(thing):
        yield from _of_signature(name, thing)
        return
    for base in thing.__mro__[1:-1]:
        if base.__name__ in nonobatch.__all__ or hasattr(builtins, base.__name__):
            yield f"python {name} is a {base.__name__}"
    if issubclass(thing, Exception):
        return
    yield from _of_signature(name, thing)
    fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
    for member in {*fields, *vars(thing)}:
        if not member.startswith("_"):
            yield f"python {name}.{member}"
            if inspect.isroutine(method := getattr(thing, member, None)):
                yield from _of_signature(f"{name}.{member}", method)


def _of_signature(name, function):
    parameters = list(inspect.signature(function).parameters.values())
    required = []
    for place, each in enumerate(parameters):
        if each.name.startswith("_"):
            continue
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD, each.VAR_POSITIONAL):
            yield f"python {name}() takes {each.name} in place {place}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD, each.VAR_KEYWORD):
            yield f"python {name}() takes {each.name} by name"
        if each.default is not each.empty:
            yield f"python {name}() has {each.name}={each.default!r}"
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            required.append(each.name)
    yield f"python {name}() needs only: {', '.join(required) or 'nothing'}"


def of_json(name, value, path=""):
    """The path and type of every value that is not null."""
    if value is not None:
        yield f"json {name} {path or '.'}: {type(value).__name__}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from of_json(name, item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from of_json(name, item, f"{path or '.'}[]")


def of_http(document):
    """Each route with its parameters and its answers, and the keys of every JSON answer."""
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            prefix, parameters = f"http {method.upper()} {path}", route.get("parameters", [])
            required = sorted(each["name"] for each in parameters if each["required"])
            yield f"{prefix} needs only: {', '.join(required) or 'nothing'}"
            for each in parameters:
                yield from (
                    f"{prefix} {each['in']} {each['name']} {fact}"
                    for fact in _of_parameter(each["schema"], document["components"]["schemas"])
                )
            for status, response in route["responses"].items():
                for media_type, content in response.get("content", {"nothing": {}}).items():
                    yield f"{prefix} answers {status} with {media_type}"
                    for key in _keys(content.get("schema", {}), document["components"]["schemas"]):
                        yield f"{prefix} answers {status} with {key}"


def _of_parameter(schema, named):
    yield f"defaults to {schema.get('default')!r}"
    for each in schema.get("anyOf", [schema]):
        each = named[each["$ref"].rpartition("/")[2]] if "$ref" in each else each
        if each["type"] != "null":
            yield f"takes {each['type']}"
        yield from (f"may be {choice}" for choice in each.get("enum", ()))
        if each["type"] in ("integer", "number"):
            least, most = each.get("minimum", -math.inf), each.get("maximum", math.inf)
            above = each.get("exclusiveMinimum", -math.inf)
            yield from (f"is in range at {n}" for n in TRIAL_NUMBERS if least <= n <= most and n > above)


def _keys(schema, named, path=""):
    if "$ref" in schema:
        schema = named[schema["$ref"].rpartition("/")[2]]
    if schema.get("type", "null") != "null":
        yield f"{path or '.'}: {schema['type']}"
    for each in schema.get("anyOf", ()):
        yield from _keys(each, named, path)
    for key, each in schema.get("properties", {}).items():
        yield from _keys(each, named, f"{path}.{key}")
    if "items" in schema:
        yield from _keys(schema["items"], named, f"{path}[]")


def _in_server(pattern):
    files = (ROOT / "nonobatch/server").rglob("*.py")
    return [name for file in files for name in re.findall(pattern, file.read_text())]


def documented_metrics():
    """A test of the server holds it to exactly these."""
    return set(re.findall(r"`(nonobatch_\w+)", (ROOT / "docs/server.md").read_text()))


def of_command(command):
    prefix, required = f"nonobatch {command.name}".strip(), []
    named = [(f"argument {place}", each) for place, each in enumerate(command.arguments, 1)]
    for name, each in named + [(each.flags[-1], each) for each in command.options]:
        facts = ["takes a value" if each.metavar else "is a switch"]
        facts += [f"is also {flag}" for flag in each.flags[:-1]]
        facts += [f"is undone by {flag}" for flag in each.negations]
        facts += [f"may be {choice}" for choice in each.choices]
        facts += [
            f"is in range at {n}"
            for n in TRIAL_NUMBERS
            if each.bounds and each.bounds[0] <= n <= each.bounds[1]
        ]
        facts += ["may be repeated"] * each.repeats
        facts += [f"is also ${each.variable}"] * bool(each.variable)
        facts += [] if each.required else [f"defaults to {each.default!r}"]
        yield from (f"{prefix} {name} {fact}" for fact in facts)
        required += [name] * each.required
    yield f"{prefix} needs only: {', '.join(sorted(required)) or 'nothing'}"
