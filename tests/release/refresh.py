"""Bring docs/commands.md up to date, and add what is newly public to the snapshot.

python -m tests.release.refresh
"""

from tests.release import promises, reference


def main():
    reference.PAGE.write_text(reference.page())
    lines = promises.current() | promises.recorded()
    promises.SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(lines)))


if __name__ == "__main__":
    main()
