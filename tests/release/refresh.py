"""Bring docs/commands.md up to date, and add what is newly public to the snapshot.

    python -m tests.release.refresh [--forget]

With --forget, the snapshot and the stored run are recorded afresh, so the tests no longer hold the
code to what it did before. That is only for a format version that has not been released.
"""

import argparse

from tests.release import promises, reference


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--forget", action="store_true", help="drop all earlier promises")
    forget = parser.parse_args().forget
    reference.PAGE.write_text(reference.page())
    if forget:
        from tests.release.recording import record

        record()
    lines = promises.current() | (set() if forget else promises.recorded())
    promises.SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(lines)))


if __name__ == "__main__":
    main()
