"""A Redis database as JSON, and back. A value that is not text is written as {"base64": ...}."""

import base64
import json


def dump(client):
    return {key.decode(): _read(client, key) for key in sorted(client.scan_iter())}


def _read(client, key):
    match kind := client.type(key).decode():
        case "string":
            value = _text(client.get(key))
        case "list":
            value = list(map(_text, client.lrange(key, 0, -1)))
        case "set":
            value = list(map(_text, sorted(client.smembers(key))))
        case "hash":
            value = _fields(client.hgetall(key))
        case "zset":
            value = {member.decode(): score for member, score in client.zrange(key, 0, -1, withscores=True)}
        case "stream":
            value = {id.decode(): _fields(fields) for id, fields in client.xrange(key)}
    return {kind: value}


def restore(client, file):
    for key, stored in json.loads(file.read_text()).items():
        ((kind, value),) = stored.items()
        match kind:
            case "string":
                client.set(key, _bytes(value))
            case "list":
                client.rpush(key, *map(_bytes, value))
            case "set":
                client.sadd(key, *map(_bytes, value))
            case "hash":
                client.hset(key, mapping={field: _bytes(text) for field, text in value.items()})
            case "zset":
                client.zadd(key, value)
            case "stream":
                for id, fields in value.items():
                    client.xadd(key, {field: _bytes(text) for field, text in fields.items()}, id)


def _fields(fields):
    return {field.decode(): _text(value) for field, value in sorted(fields.items())}


def _text(data):
    text = data.decode(errors="replace")
    return text if text.isascii() and text.isprintable() else {"base64": base64.b64encode(data).decode()}


def _bytes(text):
    return text.encode() if isinstance(text, str) else base64.b64decode(text["base64"])
