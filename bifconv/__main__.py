"""``python -m bifconv``."""

from bifconv.cli import main

if __name__ == "__main__":
    main(prog_name="bifconv")
