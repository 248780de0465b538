import sys

from scrimmage.cli import main

sys.exit(main())
