"""``python -m patmine``."""

from patmine.cli import main

if __name__ == "__main__":
    main()
