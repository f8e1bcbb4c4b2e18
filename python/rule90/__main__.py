"""``python -m rule90`` runs the command."""

import sys

from _rule90_command import main

if __name__ == "__main__":
    sys.exit(main())
