import sys

from face_memory.cli.main import main

sys.exit(main())
