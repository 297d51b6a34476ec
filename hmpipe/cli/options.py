"""The config that a command line names."""

from argparse import Namespace
from typing import Any

import yaml

from hmpipe.config.base import ConfigError
from hmpipe.config.load import nested
from hmpipe.grid.plan import Plan
from hmpipe.grid.study import Study


def overrides(arguments: Namespace) -> dict[str, Any]:
    values = {}
    for pair in arguments.config:
        key, equals, text = pair.partition("=")
        try:
            values[key] = yaml.safe_load(text)
        except yaml.YAMLError:
            equals = ""
        if not equals:
            raise ConfigError(f"--config takes KEY=VALUE with a YAML value, not '{pair}'")
    return nested(values)


def plan_for(arguments: Namespace) -> Plan:
    return Plan(Study.load(arguments.configfile, overrides(arguments)))
