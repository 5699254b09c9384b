"""The log of a long-lived process, such as a worker or the server: lines of text, or of JSON."""

import json
import logging
from datetime import UTC, datetime
from enum import StrEnum

TEXT_LAYOUT = "%(asctime)s %(levelname)s %(processName)s %(message)s"

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class LogFormat(StrEnum):
    text = "text"
    json = "json"


class JsonFormatter(logging.Formatter):
    """One object a line. Whatever text or number a call gives in `extra` becomes a key of its own."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        for name, value in vars(record).items():
            if name not in _STANDARD_FIELDS and isinstance(value, str | int | float):
                line.setdefault(name, value)
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def formatter(format: str) -> logging.Formatter:
    return JsonFormatter() if format == LogFormat.json else logging.Formatter(TEXT_LAYOUT)


def start_logging(format: str) -> None:
    """Send every logger's lines, and Python's warnings, to standard error. Only a command may call this."""
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(format))
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
    logging.captureWarnings(True)
