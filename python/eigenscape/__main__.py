import sys

from ._cli import script
from ._cli.main import main

sys.exit(script.run(sys.argv[1:]) if script.names_a_program(sys.argv[1:]) else main())
