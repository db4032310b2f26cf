"""`cedrnav reproduce`."""

from pathlib import Path
from typing import Literal

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import Output, RayAddress, make_folder
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.files import check_writable, written_whole
from cedrnav_core.support.limits import check_count

Experiment = Literal["table1", "table2", "table3", "table5", "table6", "time"]
MAX_SEEDS = 100


def reproduce(
    experiments: tuple[Experiment, ...],
    /,
    output: Output = Path("reproduced"),
    barn: Path | None = None,
    updates: int | None = None,
    seeds: int | None = None,
    episodes: int | None = None,
    device: str = "cpu",
    cores: int | None = None,
    ray: RayAddress = None,
    json: bool = False,
) -> None:
    """Run the CeDR-Nav paper's experiments, and print them beside its figures.

    Args:
        experiments: Five bodies; BARN; ablations; two goals; Go2 and K1; training time.
        output: A folder for policies, results and tables. A second run resumes from it.
        barn: A checkout of the-barn-challenge, for table2.
        updates: For the paper's recipe. By default 150,000 in table1, and 10,000 in other tables.
        seeds: How many training seeds. By default 3, and 1 in table5 and table6.
        episodes: Tasks for each policy. By default 100, every BARN world, or 50 trials.
        device: cpu, cuda or cuda:N.
        cores: How many processes to use; by default, one on each core.
        ray: A Ray cluster to run on, as HOST:PORT or auto.
        json: Print one JSON object.
    """
    from cedrnav_core.embodiment.robot import load_robot
    from cedrnav_core.evaluation.suites import open_suite
    from cedrnav_core.experiments import real_world, simulated, timing
    from cedrnav_core.experiments.lab import Lab
    from cedrnav_core.experiments.layout import Settings
    from cedrnav_core.sim.barn import find_worlds
    from cedrnav_core.support.workers import Cores, open_workers
    from cedrnav_core.training.recipe import choose_recipe
    from cedrnav_core.training.train import check_device

    # All that can be refused is refused now, and not after an hour of training.
    if not experiments:
        raise InputError("reproduce: name an experiment, as in `cedrnav reproduce table1`")
    check_count("--seeds", seeds, MAX_SEEDS)
    choose_recipe("paper", updates=updates)
    open_suite("clutter", load_robot("source"), episodes)
    if "table2" in experiments:
        if barn is None:
            raise InputError("table2: needs --barn, with a checkout of the-barn-challenge")
        find_worlds(barn := barn.expanduser().resolve())
    if ray is None:
        check_device(device)

    functions = {
        "table1": simulated.table1,
        "table2": simulated.table2,
        "table3": simulated.table3,
        "table5": real_world.table5,
        "table6": real_world.table6,
        "time": timing.training_time,
    }
    tables: printing.Result = {}
    with open_workers(ray, cores) as workers:
        make_folder(output)
        for name in experiments:
            check_writable(output / f"{name}.md")
        for name in dict.fromkeys(experiments):
            lab = Lab(output, Cores(1) if name == "time" and not ray else workers, device)
            tables[name] = functions[name](lab, Settings(updates, seeds, episodes, barn))._asdict()
            with written_whole(output / f"{name}.md") as scratch:
                scratch.write_text(printing.experiment(tables[name]), encoding="utf-8")
    printing.show(tables, json, lambda _: "\n".join(map(printing.experiment, tables.values())))
