"""The config that a command line names."""

from argparse import Namespace

from hmpipe.config.text import read_overrides
from hmpipe.grid.plan import Plan
from hmpipe.grid.study import Study


def study_for(arguments: Namespace) -> Study:
    return Study.load(arguments.configfile, read_overrides(arguments.config))


def plan_for(arguments: Namespace) -> Plan:
    return Plan(study_for(arguments))
