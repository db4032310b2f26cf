"""`python -m cedrnav_core.cli`, for installs without the `cedrnav` script, such as colcon's."""

try:
    from cedrnav_core.cli.main import main

    raise SystemExit(main())
except ModuleNotFoundError as error:
    raise SystemExit(
        f"cedrnav: {error.name} is not installed; run `pip install .` in a clone"
    ) from None
