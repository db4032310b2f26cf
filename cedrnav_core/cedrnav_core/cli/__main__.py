"""`python -m cedrnav_core.cli`, for installs without the `cedrnav` script, such as colcon's."""

from cedrnav_core.cli.main import main

raise SystemExit(main())
