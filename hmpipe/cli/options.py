"""The config that a command line names."""

from argparse import Namespace

from hmpipe.config.text import read_overrides
from hmpipe.experiments.catalogue import load_study
from hmpipe.grid.study import Study
from hmpipe.plan.plan import Plan


def study_for(arguments: Namespace) -> Study:
    return load_study(arguments.configfile, read_overrides(arguments.config))


def plan_for(arguments: Namespace) -> Plan:
    return Plan(study_for(arguments))
