"""The command line. Heavy libraries are imported by the verb that needs them."""

import argparse
import gc
import sys
from pathlib import Path

from tsbench.cores import share_cores
from tsbench.errors import UserError, suggest
from tsbench.files import explain

HELP = """\
tsbench: leak-free experiments on time series and trajectories

  tsbench [KEY=VALUE ...]                 train and test one run, in outputs/
  tsbench -m sweep=NAME KEY=A,B ...       run a sweep, in multirun_outputs/NAME/
  tsbench -m hydra/sweeper=search ...     search such ranges on validation, and test the winner
  tsbench evaluate RUN [--epoch N]        test a saved run again
  tsbench predict RUN FILE -o OUT.csv     apply a saved run to a file
  tsbench update RUN FILE                 score a forecast on new rows, and refit it
  tsbench report DIR ...                  compare runs in tables and plots
  tsbench list                            tasks, models, heads, datasets, experiments

Examples
  tsbench experiment=timesnet_etth1
  tsbench task=long_term_forecast dataset=etth1 model=timesnet task.horizon=192
  tsbench task=trajectory dataset=eth_ucy dataset.scene=zara1 head=gaussian
  tsbench experiment=best_forecast dataset=file dataset.path=sales.csv task.horizon=14

Options
  --cfg job          print the config, with every key, and stop
  --config-dir DIR   also find your own models and experiments in DIR
  --hydra-help       Hydra's other flags
"""
VERBS = ("evaluate", "predict", "update", "report", "list")


def _verb_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tsbench")
    verbs = parser.add_subparsers(dest="verb")
    saved = argparse.ArgumentParser(add_help=False)
    saved.add_argument("run", type=Path, help="a run folder")
    saved.add_argument("--trust", action="store_true", help="let the run load classes that are not tsbench's")
    saved.add_argument("--config-dir", type=Path, help="the folder of your own model's code")
    saved.add_argument("--epoch", type=int, help="use an epoch kept by trainer.save_every, not the best")
    evaluate = verbs.add_parser("evaluate", parents=[saved], description="Test a saved run again.")
    evaluate.epilog = "Overrides may follow: data_dir, dataset.path, trainer.device, trainer.eval_batch_size."
    predict = verbs.add_parser("predict", parents=[saved], description="Apply a saved run to a file.")
    predict.epilog = "Overrides may follow: trainer.device, and how to read the file, such as dataset.decimal."
    predict.add_argument("file", type=Path)
    predict.add_argument("-o", "--output", type=Path, help="a .csv or .parquet file (default: print CSV)")
    predict.add_argument("--plot", nargs="?", const=True, metavar="PNG", help="draw it too, beside the output")
    predict.add_argument("--samples", nargs="?", type=int, default=0, const=20, help="sampled trajectories")
    predict.add_argument("--future", type=Path, help="a second file, of the covariates that are known in advance")
    update = verbs.add_parser("update", parents=[saved], description="Score a forecast on new rows, and refit it.")
    update.epilog = "Overrides may follow: hydra.run.dir for the new run, and those that predict takes."
    update.add_argument("file", type=Path, help="the earlier rows and the new ones")
    verbs.add_parser("report", description="Compare runs.").add_argument("folders", nargs="+", type=Path)
    verbs.add_parser("list")
    return parser


def _run_verb(arguments: list[str]) -> int:
    parser = _verb_parser()
    given, overrides = parser.parse_known_args(arguments)
    if stray := [word for word in overrides if "=" not in word or given.verb in ("list", "report")]:
        parser.error(f"unexpected argument {stray[0]}; see 'tsbench {given.verb} --help'")
    if given.verb == "list":
        from tsbench.app.config.catalogue import listing

        print(listing())
    elif given.verb == "report":
        from tsbench.reporting.report import write_report

        write_report(given.folders)
    else:
        _use_saved_run(given, overrides)
    return 0


def _use_saved_run(given: argparse.Namespace, overrides: list[str]) -> None:
    from tsbench.app.api import load
    from tsbench.hardware import own_the_process

    own_the_process()
    folder = None
    if given.verb == "update":
        folder = dict(word.split("=", 1) for word in overrides).get("hydra.run.dir")
        overrides = [word for word in overrides if not word.startswith("hydra.run.dir=")]
    run = load(given.run, *overrides, trust=given.trust, config_dir=given.config_dir, epoch=given.epoch)
    if given.verb == "evaluate":
        run.evaluate()
    elif given.verb == "update":
        run.update(given.file, folder)
    else:
        from tsbench.app.answers import write_answer

        write_answer(run, given.file, given.future, given.output, given.plot, given.samples)


def _run_jobs(arguments: list[str]) -> int:
    """Hydra wants its flags apart from the overrides, and says little that helps of a stray word."""
    parser = argparse.ArgumentParser("tsbench", add_help=False, allow_abbrev=False, usage="see 'tsbench --help'")
    parser.add_argument("--config-dir", "-cd", type=Path)
    parser.add_argument("--multirun", "-m", action="store_true")
    given, rest = parser.parse_known_args(arguments)
    overrides = [word for word in rest if word[:1] == "~" or ("=" in word and word[0] != "-")]
    flags = [word for word in rest if word not in overrides]
    if flags and not flags[0].startswith("-"):
        advice = suggest(flags[0], VERBS)
        raise UserError(f"'{flags[0]}' is neither a command nor a key=value override. {advice}")
    from tsbench.app.launch import launch

    if given.multirun:
        flags.append("--multirun")
    return launch(flags, overrides, given.config_dir)


def dispatch(arguments: list[str]) -> int:
    try:
        if arguments and arguments[0] in VERBS:
            return _run_verb(arguments)
        if {"-h", "--help", "help"} & set(arguments):
            print(HELP, end="")
            return 0
        return _run_jobs(arguments)
    except BrokenPipeError:  # as under `| head`
        return 0
    except (UserError, OSError) as error:
        print(f"tsbench: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def main() -> None:
    share_cores()
    # Imports make a million objects that live to the end, which the collector would scan again and again.
    gc.set_threshold(100_000)
    status = dispatch(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
