"""`python -m irlint`"""

import sys

from irlint.cli.main import main

sys.exit(main())
